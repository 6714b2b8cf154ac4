// Package stacks reads the stack traces of a program against its records: what
// each goroutine holds, what it waits for, and whose waits it can still end.
//
//	goroutine 7 [sync.Mutex.Lock]:
//	bank.(*Log).Flush(0xc000010040)    log.go:9
//	bank.(*Bank).Close(0xc000010000)   bank.go:21
//
// The innermost frames say how it is blocked. The record says that Close holds
// b.mu at line 21, and passes b.log on. So goroutine 7 holds the Bank.mu of
// 0xc000010000, and waits for the Log.mu of 0xc000010040. For any other wait it
// has an [Await], and [Shape.Signals] says which goroutines could end that.
// Nothing here decides whether a program hangs.
package stacks

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An Inferred is a goroutine with what was inferred about it.
type Inferred struct {
	*Goroutine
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
	// Await is its wait for anything but a lock, if it has one.
	Await *Await
	// Blind says that frames are missing or do not match the source, so it may hold or signal anything.
	Blind bool
	// Test says that it runs a test, and Serves that it answers a request. Somebody waits for either.
	Test, Serves bool

	reading *Reading
	block
	example *Goroutine
	calls   graph.Stack // one for each frame
	places  []*place
	creator *place
	ahead   []signals.Position
	clues   []clue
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
	// Kept says that a panic is leaving its frame, which has deferred nothing that could release it.
	Kept bool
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
type Class ident.Class

// An Expr is an expression for a lock.
type Expr struct{ path ident.Path }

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
