// Package infer works out what each goroutine of a dump holds and waits for.
//
// The innermost frames say how it is blocked. The analyzer's held set at each
// frame's call site says what it holds. Following arguments from frame to
// frame says which of those locks are one, and ties them to the addresses in
// the dump. Nothing here compares two goroutines; package hang does that.
package infer

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Goroutine is a goroutine of the dump with what was inferred about it.
type Goroutine struct {
	*dump.Goroutine
	*Shape
	Holds []Claim // oldest first
	// Wait is the lock that it is blocked on, if any.
	Wait *Claim
	// Passing is the lock that it is taking or releasing without being blocked.
	// It may have that lock already, or still.
	Passing *Claim
}

// A Shape is what goroutines with the same frames have in common.
type Shape struct {
	// Calls is the stack from the user's innermost frame on, with local paths where known.
	Calls graph.Stack
	// Activity says how it is blocked, as the runtime would; a profile leaves that out.
	Activity string
	// Awaits is the channels, WaitGroup or Cond that it is blocked on. Any one would wake it.
	Awaits []Signal
	// Blind says that frames are missing or do not match the source, so it may hold more.
	Blind bool
	// Findings are the analyzer's findings at its frames.
	Findings []Finding

	reading block
	frames  []*activation // nil for a frame without source
	holds   []claim
	target  *claim // the lock whose method it is in
}

// A Claim is a goroutine's hold of a lock, or its wish for one.
type Claim struct {
	Lock  Lock
	Mode  graph.Mode
	Stack graph.Stack
	// Maybe says that only some paths to the call site hold the lock.
	Maybe bool
	// Several says that a loop took it, so that it may stand for any number of locks of its class.
	Several bool
}

// A Lock is what is known of one instance.
type Lock struct {
	Name string // of its class, as the analyzer spells it; empty if unknown
	// Place is the field or variable that is the lock, then those within which that lies, as far as known.
	Place []Class
	Kind  graph.LockKind
	Addr  uint64 // zero if unknown
	// Expr is equal for the locks of one goroutine that are certainly one. It may be zero.
	Expr  Expr
	Scope Scope
}

// Class returns the declaration of the lock itself, or zero if that is unknown.
func (l Lock) Class() Class {
	if len(l.Place) == 0 {
		return Class{}
	}
	return l.Place[0]
}

// Resembles reports whether the two are of one class, and not known to lie within different fields.
func (l Lock) Resembles(other Lock) bool {
	n := min(len(l.Place), len(other.Place))
	return l.Class() != Class{} && n > 0 && slices.Equal(l.Place[:n], other.Place[:n])
}

// A Class is the declaration of a field or variable.
type Class analyzer.Class

// An Expr numbers an expression for a lock.
type Expr int

// A Scope says how far an [Expr] has one meaning.
type Scope int

// The scopes.
const (
	// Local is within one goroutine.
	Local Scope = iota
	// Reached is in all goroutines: the lock is reached through pointers from
	// a package variable. Another expression may lead to the same lock.
	Reached
	// Static is in all goroutines: the lock is, or lies within, a package variable.
	Static
)

// A Finding is a fault that the analyzer reports.
type Finding struct {
	Check   analyzer.Check
	At      graph.Frame
	Message string
}
