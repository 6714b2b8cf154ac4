// Package assume names the rules of the analysis that are usually right.
//
// Some of them make findings. Such a name travels on the values, holds, effects
// and edges that rest on it, and a finding lists what its evidence carries:
//
//	for _, page := range album.pages { page.album.mu.Lock() }
//
// takes album.mu only if [BackPointer] holds for the field album, so a relock
// that this line takes part in says so. A finding is likely if all its
// assumptions are [Trusted], and otherwise possible.
//
// The other rules hide findings. They have nothing to travel on, and are noted
// on the function in which they were used.
//
// Each rule is applied in one place, which a search for its name finds, and
// testdata has code for which it is right, and code for which it is wrong.
package assume

import (
	"iter"
	"math/bits"
	"strings"
)

// A Set is some assumptions. Each constant is a set of one.
type Set uint64

// The assumptions that make findings.
const (
	BackPointer Set = 1 << iota
	MutualPointer
	FirstOwns
	AgreeingStores
	DistinctParams
	OnlyCallback
	AnyCallback
	AnyImplementation
	CallbackOfClass
	MethodNames
	ExportedWriter
	Swappable
	BalancedRecursion
	LockerByName
	FatalReturns
	OnlyPeers
	ManyConditions
	RaisedPanic
	Overlap
	EitherState
	LastReference
	TaggedHook
	SharedNew
	InDependency
	LogHandler
	HookCallsBack
	OnceRunning
	FullBuffer
	DoomedPath
	LockFlag
	OtherKind
	FailedCall
	SameOuter
	OpenPath
	AnyBranch
	AnyOrder
	FullPool
	BothParked
	SameGroup

	// These hide findings.
	Compared
	Related
	SameClassRelease
	LoopReleasesAll
	BranchesAgree
	StableField
	UnseenRelease
	HandedOn
	OwnLockMethod
	HandleLock
	DispatchTable
	CheckedLength
	PrivateReceiver
)

// Trusted holds the assumptions that may stand behind a likely finding. The
// choice is by measurement: see docs/measurements.md.
const Trusted = BackPointer | MutualPointer | FirstOwns | AgreeingStores | DistinctParams | OnlyCallback | AnyCallback | AnyImplementation |
	MethodNames | ExportedWriter | Swappable | BalancedRecursion | LockerByName | LogHandler | HookCallsBack | OpenPath | FullPool | BothParked

// OfInstances holds those that only say which instance of a class is meant.
const OfInstances = BackPointer | MutualPointer | FirstOwns

var rules = map[Set]struct{ name, text string }{
	BackPointer:       {"back-pointer", "a field that only a constructor sets points back at the object that keeps its own"},
	MutualPointer:     {"mutual-pointer", "a field that is once set to the object that keeps its own always points back at it"},
	FirstOwns:         {"first-owns", "of two new objects that point at each other, the first owns the second"},
	AgreeingStores:    {"agreeing-stores", "a field is the lock or channel that every store in sight gives it"},
	DistinctParams:    {"distinct-params", "two parameters are different objects"},
	OnlyCallback:      {"only-callback", "the one callback that is stored in a field is there in every instance"},
	AnyCallback:       {"any-callback", "each of the callbacks that are stored in a field can be there in any instance"},
	AnyImplementation: {"any-implementation", "each of the types that are stored in an interface field can be there in any instance"},
	CallbackOfClass:   {"callback-of-class", "of the several callbacks that are stored in a field, the objects in this cycle have that one"},
	MethodNames:       {"method-names", "a type that has an interface's method names can be behind it"},
	ExportedWriter:    {"exported-writer", "some importer locks an exported RWMutex for writing"},
	Swappable:         {"swappable", "callers can pass the two objects in either order"},
	BalancedRecursion: {"balanced-recursion", "a recursive call leaves every lock as it was"},
	LockerByName:      {"locker-by-name", "an interface's Lock and Unlock methods are those of a lock"},
	FatalReturns:      {"fatal-returns", "a function returns although it is called Fatal, Panic or FailNow"},
	ManyConditions:    {"many-conditions", "the many conditions along the chain can all hold at once"},
	RaisedPanic:       {"raised-panic", "the panic under the lock can happen, and is not an assertion that the recover was never meant for"},
	Overlap:           {"overlap", "the sides run at once, although one comes after a wait for the other, or one goroutine or one call runs both"},
	EitherState:       {"either-state", "one object is on both sides, although one side runs only in a state that the other brings about"},
	LastReference:     {"last-reference", "a count falls to zero while the lock is held"},
	TaggedHook:        {"tagged-hook", "the callback is stored in an object whose other fields let it be called there"},
	SharedNew:         {"shared-new", "another goroutine locks an object while the function that makes it is still at work"},
	InDependency:      {"in-dependency", "this module's use of a dependency meets a fault, or a link of a longer ring, that lies wholly inside it"},
	LogHandler:        {"log-handler", "the logger has whichever of slog's text and JSON handlers calls this method"},
	HookCallsBack:     {"hook-calls-back", "a hook that is given an object calls the methods that the object exports"},
	OnceRunning:       {"once-running", "a Once is running for the first time while another goroutine comes to it under a lock"},
	FullBuffer:        {"full-buffer", "a channel has no room, although its buffer is huge or its size is not known"},
	DoomedPath:        {"doomed-path", "a path runs that can only end in a panic"},
	LockFlag:          {"lock-flag", "a field that is passed to say whether to lock says so while the lock is held"},
	OtherKind:         {"other-kind", "the locked object is of a kind that its callee treats as the exception"},
	FailedCall:        {"failed-call", "a call that takes or releases the lock fails, and the function goes on as if it had not"},
	SameOuter:         {"same-outer", "a struct that one side reaches by a pointer is embedded in the type that the other side locks"},
	OnlyPeers:         {"only-peers", "no code out of sight ends the wait"},
	OpenPath:          {"open-path", "the path that misses the signal can be taken while there is a wait for it"},
	AnyBranch:         {"any-branch", "the condition under which the signal is skipped says nothing about whether anybody waits"},
	AnyOrder:          {"any-order", "callers use an object before they start it, or after they stop it"},
	FullPool:          {"full-pool", "the pool has a limit, and every share can be with a goroutine that is held up in this way"},
	SameGroup:         {"same-group", "of the many groups of one wrapping type, the task belongs to the one that is waited for"},
	BothParked:        {"both-parked", "the goroutines of the ring can be at their waits at one time, for the same objects"},

	Compared:         {"compared", "two objects that were compared are locked in the order found"},
	Related:          {"related", "of two objects that the function links or finds linked, callers always pass the same one first"},
	SameClassRelease: {"same-class-release", "a release that matches no hold by name releases one of its class"},
	LoopReleasesAll:  {"loop-releases-all", "a loop that only releases runs as often as the one that locked"},
	BranchesAgree:    {"branches-agree", "a lock that seems both to leak and to be released unheld depends on two conditions that agree"},
	StableField:      {"stable-field", "a field that is tested twice gives the same answer"},
	UnseenRelease:    {"unseen-release", "a lock that a function never releases is released out of sight"},
	HandedOn:         {"handed-on", "a function that returns holding a lock means to, if other code can release it"},
	OwnLockMethod:    {"own-lock-method", "an interface's Unlock undoes its method that has Lock in its name"},
	HandleLock:       {"handle-lock", "the handles of a dependency do not share the lock that it keeps for them"},
	DispatchTable:    {"dispatch-table", "a field with many callbacks calls back only into the object that has it"},
	CheckedLength:    {"checked-length", "a channel whose length was asked for does not block"},
	PrivateReceiver:  {"private-receiver", "a method of another package keeps its receiver to itself"},
}

// All is every assumption.
const All = PrivateReceiver<<1 - 1

// Each iterates over the members of s.
func (s Set) Each() iter.Seq[Set] {
	return func(yield func(Set) bool) {
		for ; s != 0 && yield(1<<bits.TrailingZeros64(uint64(s))); s &= s - 1 {
		}
	}
}

// Likely reports whether a finding that rests on s is likely.
func (s Set) Likely() bool { return s&^Trusted == 0 }

// Weaker reports whether s makes for less certain evidence than t.
func (s Set) Weaker(t Set) bool { return t.Likely() && !s.Likely() }

// Text says in plain words what a set of one assumes.
func (s Set) Text() string { return rules[s].text }

// String lists the names.
func (s Set) String() string {
	var names []string
	for one := range s.Each() {
		names = append(names, rules[one].name)
	}
	return strings.Join(names, ", ")
}
