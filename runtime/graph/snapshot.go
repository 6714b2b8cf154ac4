// Package graph is the model that every part of lockgraph shares: locks, the
// goroutines that hold and wait for them, the order in which they are taken,
// and the reports drawn from those.
//
// A [Snapshot] holds two graphs. The wait-for graph says who waits for whom
// now; [Snapshot.Deadlocks] finds its cycles. The order graph says what has
// been, or can be, taken while what was held; [Snapshot.Cycles] finds the
// deadlocks in it that have not happened yet.
//
// Values are plain data. They may share stacks with one another, so treat them
// as read-only. The package imports only the standard library, because the
// overlay builds it inside GOROOT.
package graph

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Version is the version of the snapshot format that this release writes.
// [Read] opens it and every earlier one.
//
// Version 2 added alternatives to a wait, and waits that are stuck without a cycle.
const Version = 2

// A Snapshot is the state of one program's locks at one moment.
type Snapshot struct {
	// Version is the format's version; whoever makes a snapshot sets it to [Version].
	Version int       `json:"version"`
	Time    time.Time `json:"time,omitzero"`
	Program string    `json:"program,omitempty"`
	PID     int       `json:"pid,omitempty"`
	// Untracked says that tracking was compiled out, so that the rest shows nothing.
	Untracked bool `json:"untracked,omitempty"`
	// StallAfter is how long a wait lasts before it is a stall; zero means never.
	StallAfter time.Duration `json:"stall_after_ns,omitempty"`
	// Locks lists every lock that the fields below refer to, and every pool.
	Locks []Lock `json:"locks"`
	// Goroutines lists those that hold or wait for a lock, and any other waits that matter.
	Goroutines []Goroutine `json:"goroutines"`
	// Refused has an entry for each lock whose callers have been giving up while one
	// hold of it lasts: the latest of them, standing for the rest.
	Refused []Goroutine `json:"refused,omitempty"`
	// Idle counts the goroutines that a survey took to be waiting for work, and left out.
	Idle int `json:"idle,omitempty"`
	// Survey is set if the waits for channels, WaitGroups and Conds were looked at too.
	Survey *Survey `json:"survey,omitempty"`
	// Learning says that the process is learning the order in which its locks are taken.
	Learning bool `json:"learning,omitempty"`
	// Edges is the order graph; it is empty unless order learning is or was on.
	Edges []Edge `json:"edges,omitempty"`
	// Classes says that Locks are classes, not instances. Whoever joined them
	// knew more than the edges tell, so the graph's cycles are those in Reports.
	Classes bool `json:"classes,omitempty"`
	// Reports holds the most recent reports, oldest first.
	Reports []Report `json:"reports,omitempty"`
	Totals  Totals   `json:"totals,omitzero"`
	// Notes says what the snapshot is known to lack.
	Notes []string `json:"notes,omitempty"`
}

// Totals counts a program's reports since it started, throttled ones included.
type Totals struct {
	Deadlocks uint64 `json:"deadlocks"`
	Stuck     uint64 `json:"stuck,omitempty"`
	Stalls    uint64 `json:"stalls"`
	Cycles    uint64 `json:"cycles"`
	Rereads   uint64 `json:"rereads"`
	// Dropped counts those of the above that were throttled.
	Dropped uint64 `json:"dropped"`
}

// A LockID identifies a lock within one snapshot or report.
type LockID uint64

// A LockKind says how a lock admits goroutines.
type LockKind string

// The kinds of lock.
const (
	Mutex   LockKind = "mutex"
	RWMutex LockKind = "rwmutex"
	// Pool is a semaphore or a bulkhead's compartment. Any holder can free a waiter.
	Pool LockKind = "pool"
	// Signal is a channel, context or Cond. Its holders are all the goroutines that
	// could signal it, and any of them can free a waiter. Without any, it is stuck.
	Signal LockKind = "signal"
	// WaitGroup is like Signal, but its waiters need all of its holders.
	WaitGroup LockKind = "waitgroup"
)

// Signalled reports whether its holders are those who would signal it.
func (k LockKind) Signalled() bool { return k == Signal || k == WaitGroup }

// A Lock is one instance at run time, and one class in the static order graph.
type Lock struct {
	ID   LockID   `json:"id"`
	Kind LockKind `json:"kind,omitempty"`
	// Name is what the program calls it.
	Name string `json:"name,omitempty"`
	// Class is its declaration, where known: "bank.Account.mu".
	Class string `json:"class,omitempty"`
	// Package is the import path of that declaration.
	Package string `json:"package,omitempty"`
	// Spelling is how the source spells it at one of its sites: "from.mu".
	// Unlike a name or a class, it does not say which other locks are like it.
	Spelling string `json:"spelling,omitempty"`
	// HandedOff says that goroutines release it for one another, so a wait for
	// it is never part of a deadlock.
	HandedOff bool `json:"handed_off,omitempty"`
	// Open says that something out of sight may end the waits for it, so they are never stuck.
	Open bool `json:"open,omitempty"`
	// Abandoned says that a mutex was left locked, so the waits for it are stuck without a holder.
	Abandoned bool `json:"abandoned,omitempty"`
	// Written says that an RWMutex has a writer somewhere, which lets its
	// readers block each other.
	Written bool `json:"written,omitempty"`
	// Capacity and InUse count a pool's permits. InUse includes those whose
	// holder is unknown. A pool without a capacity has all its holders listed.
	Capacity int `json:"capacity,omitempty"`
	InUse    int `json:"in_use,omitempty"`
	// Bulkhead names the bulkhead of which a pool is a compartment.
	Bulkhead string `json:"bulkhead,omitempty"`
}

// String returns the lock's name, class or spelling, or else its kind and number.
func (l Lock) String() string {
	if name := cmp.Or(l.Name, l.Class, l.Spelling); name != "" {
		return name
	}
	return cmp.Or(string(l.Kind), "lock") + "#" + strconv.FormatUint(uint64(l.ID), 10)
}

// NameAt is [Lock.String] for a text that gives the site too. A survey names a channel
// or a group by its line, which need not be said twice.
func (l Lock) NameAt(site Frame) string {
	return strings.TrimSuffix(l.String(), " at "+site.Short())
}

// A LockIndex finds locks by their ID.
type LockIndex map[LockID]Lock

// Index returns an index of locks.
func Index(locks []Lock) LockIndex {
	index := make(LockIndex, len(locks))
	for _, l := range locks {
		index[l.ID] = l
	}
	return index
}

// Index returns an index of the snapshot's locks, and of those that live on
// only in its reports.
func (s Snapshot) Index() LockIndex {
	index := Index(s.Locks)
	for _, r := range s.Reports {
		for _, l := range r.Locks {
			if _, live := index[l.ID]; !live {
				index[l.ID] = l
			}
		}
	}
	return index
}

// Get returns the lock with that ID, or a nameless one if there is none.
func (x LockIndex) Get(id LockID) Lock {
	if l, ok := x[id]; ok {
		return l
	}
	return Lock{ID: id}
}

// A Mode is the side of a lock that is held or wanted.
type Mode string

// The modes. Mutexes and pools have only Exclusive, the zero value.
const (
	Exclusive Mode = ""
	Shared    Mode = "read"
)

// A GoroutineID is the runtime's number for a goroutine. Where that is
// unknown, as in a profile that groups goroutines, it is negative.
type GoroutineID int64

// A Goroutine is what one goroutine holds and waits for.
type Goroutine struct {
	ID GoroutineID `json:"id"`
	// More counts further goroutines, just like it, that this entry stands for.
	More int `json:"more,omitempty"`
	// Holds lists what it holds, oldest first, with one entry per permit of a pool.
	Holds []Hold `json:"holds,omitempty"`
	// Wait is nil unless it waits for a lock.
	Wait *Wait `json:"wait,omitempty"`
	// State and Stack say what it is doing now, where that is known. State is
	// in the runtime's words: "running", "chan send".
	State string `json:"state,omitempty"`
	Stack Stack  `json:"stack,omitempty"`
	// Exited says that it ended without releasing what it holds.
	Exited bool `json:"exited,omitempty"`
}

// A Hold is a lock, or a permit of a pool, that a goroutine has.
type Hold struct {
	Lock LockID `json:"lock"`
	Mode Mode   `json:"mode,omitempty"`
	// Stack is where it was taken.
	Stack Stack `json:"stack,omitempty"`
	// AtLeast is how long it has been known to last. Taking a lock reads no clock,
	// so it may be far older.
	AtLeast time.Duration `json:"at_least_ns,omitempty"`
	// Likely says that the hold was inferred, and may be of another instance.
	Likely bool `json:"likely,omitempty"`
	// MaybeHandedOff says that another goroutine may be going to release it: the
	// call that took it has returned, or has started one.
	MaybeHandedOff bool `json:"maybe_handed_off,omitempty"`
}

// A Wait is a goroutine's wait for a lock.
type Wait struct {
	Lock  LockID `json:"lock"`
	Mode  Mode   `json:"mode,omitempty"`
	Stack Stack  `json:"stack,omitempty"`
	// Or lists the other cases of a select. Any one of them ends the wait.
	Or []LockID `json:"or,omitempty"`
	// For is how long it has lasted; zero if unknown.
	For time.Duration `json:"for_ns,omitempty"`
	// GaveUp says that the wait is over without the lock. For then runs from the
	// first such wait.
	GaveUp bool `json:"gave_up,omitempty"`
	// Likely says that the lock was inferred, and may be another instance.
	Likely bool `json:"likely,omitempty"`
}

// Locks returns Lock with its alternatives.
func (w Wait) Locks() []LockID { return append([]LockID{w.Lock}, w.Or...) }

// A Frame is one call in a stack.
type Frame struct {
	Func string `json:"func,omitempty"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// String returns the frame's position as file:line.
func (f Frame) String() string {
	if f.File == "" {
		return "an unknown place"
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

// Short returns the frame's position without the file's directory.
func (f Frame) Short() string {
	f.File = f.File[strings.LastIndexAny(f.File, `/\`)+1:]
	return f.String()
}

// A Stack lists calls, innermost first. It starts at the user's call of the
// locking method: frames of sync and of lockgraph are left out.
type Stack []Frame

// Site returns the innermost frame, or the zero Frame for an empty stack.
func (s Stack) Site() Frame {
	if len(s) == 0 {
		return Frame{}
	}
	return s[0]
}
