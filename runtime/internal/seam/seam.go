// Package seam is where three parties meet in a program built with the overlay:
// the patched package sync, the agent that acts on reports, and a tracker.
//
// The first two come from the lockgraph command. The tracker does too, unless
// the program links its own through package lock; then that one serves sync as
// well, and there is one graph. The two may be of different releases, so all
// that is declared here is frozen: they find each other by the names of
// symbols, and share only built-in types and the versioned JSON of package
// graph. A change needs new symbols beside these, "lockgraph/v3".
package seam

import "unsafe"

// A Side says which kind of lock a hook is about, and in which mode.
type Side uint8

// The sides.
const (
	Mutex Side = iota
	Write
	Read
)

// A Hook is told the address of a lock, and the number of the calling goroutine.
type Hook = func(lock unsafe.Pointer, side Side, goroutine int64)

// Hooks are what sync calls, directly from the method that the user called. They
// must take no lock of sync's.
type Hooks struct {
	// Took says that Lock or RLock has the lock, without having waited.
	Took Hook
	// Tried says that TryLock or TryRLock has it.
	Tried Hook
	// Waits says that Lock or RLock is about to wait, and Woke that it now has the lock.
	Waits, Woke Hook
	// Releases says that Unlock or RUnlock is about to release it, perhaps
	// wrongly, and perhaps having taken it before the hooks were installed.
	Releases Hook
	// Recycles says that a value is about to be put in a Pool.
	Recycles func(value any)

	// Records has the record of a goroutine at its number modulo the length, or that
	// of another, or nil. Epoch is what a new hold is stamped with.
	Records *[1 << 17]*Record
	Epoch   *uint32
}

// A Record is the start of the tracker's record of a goroutine. Most locks are taken
// with no other held, and teach the tracker nothing unless they are written. Sync
// lists such a hold itself, and ends it, without calling Took or Releases.
type Record struct {
	Goroutine int64
	// Count is of its holds, and First the room for the oldest.
	Count int
	First *Hold
	_     [2]int
	// Group is zero unless the tracker must hear of every lock.
	Group uint16
}

// A Hold is the start of the tracker's record of one. Sync zeroes what it does not know.
type Hold struct {
	// Lock points one byte into the lock.
	Lock  unsafe.Pointer
	Epoch uint32
	Side  Side
	_     [3]byte
	Stack [12]uintptr
	Seen  uint32
}

// A Runtime is what the overlay adds to package runtime for the tracker.
type Runtime struct {
	// Self returns the runtime's record of the calling goroutine, and Lives whether
	// that still belongs to the goroutine with that number.
	Self  func() uintptr
	Lives func(g uintptr, goroutine int64) bool
	// Watch returns a word that becomes zero once the allocation around an address
	// has been collected, before its memory is used again. For memory that the
	// collector does not own, it never does.
	Watch func(unsafe.Pointer) *uintptr
	// Parks stops the world to list the program's goroutines. With prove, a collection
	// first marks those that nothing can wake. Asleep says that nothing at all can run again.
	Parks func(prove bool) (parks []Park, asleep bool)
}

// A Park is what the runtime knows of a goroutine beyond its stack.
type Park = struct {
	// Since is when it was first seen in its wait, or zero unless it waits for a goroutine.
	Goroutine, Since int64
	// Test is the one that it descends from, or is.
	Test string
	// Objects are the addresses that it waits on.
	Objects []uintptr
	IsTest  bool
	// Timer says that one of the objects is a timer that is set.
	Timer, Leaked bool
}

// A Tracker is what the agent can ask of the tracker.
type Tracker struct {
	// Start installs the hooks, and turns order learning on: for good if that
	// is forced, and otherwise unless LOCKGRAPH says not to. If quiet,
	// the tracker leaves it to the agent to print reports.
	Start func(forceOrder, quiet bool, agent Agent)
	// Flush returns once every cycle and reread found so far has been reviewed.
	Flush func()
	// Snapshot returns a graph.Snapshot in JSON, with the order graph or without.
	Snapshot func(order bool) []byte
	// Survey returns the same without the order graph, but with every kind of wait. It
	// stops the world, and with prove runs a collection.
	Survey func(prove bool) []byte
	// ReportStuck runs a collection, and reports the waits that it newly proves endless.
	ReportStuck func()
	// Look returns what the debug endpoint shows: a Snapshot with the order graph, and with
	// survey every kind of wait. TimeHolds has the age of every hold known from then on.
	Look      func(survey bool) []byte
	TimeHolds func()
	// Shape returns a number that changes as the order graph does.
	Shape func() uint64
}

// An Agent is what the tracker can ask of the agent.
type Agent struct {
	Review  Review
	Runtime Runtime
	// Spell returns how the source spells the lock that a line takes, or "".
	Spell func(file string, line int) string
	// Standard reports whether a stack's file is the standard library's.
	Standard func(file string) bool
}

// A Review sees each graph.Report, in JSON, before the program's reporter does.
// It returns nil to drop the report, or else the report with its locks spelled
// and perhaps with more notes.
type Review func(report []byte) (edited []byte)

// The linker makes one variable of all that have the same symbol.
var (
	// Installed is nil until a tracker has started.
	//
	//go:linkname Installed lockgraph/v2.hooks
	Installed *Hooks

	// HasGuest says that the program has a tracker of its own. It is set by the
	// linker, so that it is known whichever is initialised first.
	//
	//go:linkname HasGuest lockgraph/v2.hasGuest
	HasGuest bool

	// HasOldGuest says that its tracker is of a release that knows only the symbols
	// before these. The two cannot meet.
	//
	//go:linkname HasOldGuest lockgraph/v1.hasGuest
	HasOldGuest bool

	// Host is set when the agent waits for the program's own tracker.
	//
	//go:linkname Host lockgraph/v2.host
	Host func(*Tracker)

	// Guest is set when the program's own tracker waits for an agent.
	//
	//go:linkname Guest lockgraph/v2.guest
	Guest *Tracker
)
