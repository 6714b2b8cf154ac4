// Package summary describes what a function does to locks, in terms of its
// parameters.
//
// The function
//
//	func (c *Cache) Each(visit func()) { c.mu.Lock(); visit(); c.mu.Unlock() }
//
// has two effects: a [Take] of parameter 0's field mu, and an [Invoke] of
// parameter 1 with that lock held. It has no [Outcome], since it returns with
// every lock as it was.
//
// A call that a function cannot resolve stays in its summary like this. It is
// resolved where a concrete value flows into it: by a caller's arguments, or, for
// a field or variable, by what is stored in that slot.
package summary

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A FuncID names a function, method or function literal. Type.Name is empty
// unless it is a method or lies within one.
type FuncID struct {
	Type ident.TypeID
	Name string
}

// A Mode is a way of holding a lock.
type Mode uint8

// The modes.
const (
	Write  Mode = iota
	Read        // the read side of an RWMutex
	Once        // a sync.Once, while its function runs
	Permit      // a pool's permit, for the length of a call
	Ticket      // a pool's permit that any goroutine may give back
)

// Mutex reports whether the mode is one of a mutex.
func (m Mode) Mutex() bool { return m == Write || m == Read }

// A Lock is an instance in a mode.
type Lock struct {
	Path ident.Path
	Mode Mode
}

// A Hold is a lock that has been taken.
type Hold struct {
	Lock
	Trace   *Trace
	Own     bool // taken by the function at hand, not by a callee that is still running
	Many    bool // one of several, taken in an earlier turn of a loop
	Fresh   bool // no other goroutine can reach it yet
	ByFunc  bool // comes with a func that releases it
	Tracked bool // of package lock, whose tracker must be told of a hand-off

	Assumes assume.Set
}

// An Op is a kind of effect.
type Op uint8

// The kinds of effect. From Send on they are communications.
const (
	Take   Op = iota // wait for a lock
	Invoke           // call something not known yet
	Panic            // an explicit panic
	Send
	Recv
	Close
	Wait // for a WaitGroup, or a semaphore that is not ours
	Done
	CondWait
	CondSignal
)

// Comm reports whether the op is a communication.
func (op Op) Comm() bool { return op >= Send }

// An Effect is something that a function may do before it returns.
type Effect struct {
	Op     Op
	Mode   Mode  // of a Take
	Target Value // the lock, the callee or receiver, or what is communicated on
	Call   *Call // of an Invoke
	Comm   *Comm // of a communication

	When     Guard  // it happens only if these hold
	Held     []Hold // held at that moment, and not yet judged against the effect
	Released []Lock // the caller's locks that are not held at that moment
	Trace    *Trace
	Assumes  assume.Set

	Nested  bool // runs under a lock that has been judged against it already
	Async   bool // runs in another goroutine
	Ordered bool // a Take whose Held are in the same call of InOrder
	Retaken bool // a Take by which Cond.Wait gets its lock back
	Blurred bool // a bound has made the instance unknown
}

// Lock returns what a Take takes.
func (e *Effect) Lock() Lock { return Lock{e.Target.Path, e.Mode} }

// A Dispatch says how an Invoke picks the function to call.
type Dispatch uint8

// The kinds of dispatch.
const (
	Direct      Dispatch = iota // the target itself, or its Method
	Printf                      // Target's elements are printed by the format Args[0]
	Print                       // Target or its elements are printed, as by %v
	PrintGo                     // as by %#v
	PrintNumber                 // as by %d
	Marshal                     // Target is encoded as JSON
	Unmarshal                   // or decoded
	MarshalXML
	MarshalGob
	Log     // Target or its elements are logged by the slog.Logger Args[0]
	LogText // by a TextHandler
	LogJSON // by a JSONHandler
)

// A Call holds the details of an Invoke.
type Call struct {
	Dispatch Dispatch
	Method   string
	Args     []Value
}

// A Comm holds the details of a communication.
type Comm struct {
	Cases  int  // of its select, or 1; 0 if it never blocks
	Looped bool // it can run again on the same object
	Limit  bool // of errgroup: a Wait that blocks only if the group has a limit, or a Done that sets one
}

// A Release is the letting go of a lock that the function did not take.
type Release struct {
	Lock
	Trace *Trace
	Maybe bool // on some paths only, or harmless if the lock is not held

	Assumes assume.Set
}

// An Outcome is one way of returning.
type Outcome struct {
	When     Guard // over parameters and results
	Holds    []Hold
	Releases []Release
	MayHold  []Hold // may be held, though nothing tells the caller when
}

// Idle reports whether the outcome leaves every lock as it was.
func (o Outcome) Idle() bool { return len(o.Holds)+len(o.Releases)+len(o.MayHold) == 0 }

// A Summary is what a function does to locks. With no outcomes, it returns
// with every lock as it was.
type Summary struct {
	Effects  []Effect
	Outcomes []Outcome
	Recovers bool  // calls recover, and does not panic again
	Slow     *Slow // the nearest sleep or network I/O below it
	Stops    bool  // never returns
	Fallible bool  // can skip its release over an error that its receiver has no part in
	Keeps    bool  // may return holding a lock that a bound has kept out of its outcomes
	Runs     int   // one more than the parameter that it calls exactly once, if any
}

// A Slowness is something other than a lock or a signal that a call waits for.
type Slowness uint8

// The kinds of slowness.
const (
	Sleep Slowness = iota + 1
	Network
)

// A Slow is a call that sleeps or waits for the network, with the callers' locks
// as they were on entry.
type Slow struct {
	Kind  Slowness
	Trace *Trace
}

// A SlotKind says what a field or variable holds.
type SlotKind uint8

// The kinds of slot.
const (
	Callable SlotKind = iota + 1 // funcs or interfaces, alone or in a collection
	Shared                       // a reference to a lock, channel or WaitGroup
	Locker                       // an interface with a Lock method
	CondVar                      // a sync.Cond
)

// A Store puts a value into a slot.
type Store struct {
	Kind  SlotKind
	At    ident.Path
	Value Value
}

// A Flow says where a function's parameters end up.
type Flow struct {
	Returns  []Value
	Stores   []Store
	New      bool // the first result is made by the call
	Unshared bool // and no other goroutine can reach it yet
}

// Map returns c with f applied to each argument.
func (c *Call) Map(f func(Value) Value) *Call {
	if len(c.Args) == 0 {
		return c
	}
	mapped := &Call{c.Dispatch, c.Method, make([]Value, len(c.Args))}
	for i, arg := range c.Args {
		mapped.Args[i] = f(arg)
	}
	return mapped
}
