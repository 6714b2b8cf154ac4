package record

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Node is a class, or those of its instances that stand in one relation to
// the others.
type Node struct {
	Class ident.Class
	Part  Part // empty for the whole class
}

// An End is one lock of an [Edge].
type End struct {
	Node
	Mode  summary.Mode
	Role  ident.Role
	Trace *summary.Trace
}

// A Gate is something that keeps an edge from being taken at once with others.
type Gate struct {
	Class ident.Class
	Kind  GateKind
	Once  ident.Class // if set, the lock counts only among the edges of this Once of the same object
}

// A GateKind says which edges a gate keeps apart.
type GateKind uint8

// The kinds of gate.
const (
	Exclusive GateKind = iota // a further lock is held across the edge
	Shared                    // for reading
	Alone                     // only the goroutine that one statement starts takes it
	Before                    // it ends before the class is closed, or is Done
	After                     // it starts after a wait for the class
)

// Timing reports whether the gate is about when code runs. That is known by class
// only, so it makes a cycle unlikely rather than impossible.
func (k GateKind) Timing() bool { return k >= Alone }

// An Edge says that To can be taken while From is held.
type Edge struct {
	From, To End
	Gates    []Gate
	Ordered  bool // within one call of InOrder
	Implied  bool // another lock is taken between the two

	Via     *summary.Site // where the callback that takes To was stored
	Assumes assume.Set
}

// A Part tells one lock of a class from another in an edge that has both.
type Part struct {
	Kind  PartKind
	Field ident.Class    // for Above, Below and Kept
	Func  summary.FuncID // for Variable and Captured
	Local int
	Key   string // for Element
}

// A PartKind is a way to tell locks of one class apart.
type PartKind uint8

// The kinds of part.
const (
	Whole    PartKind = iota // the edge joins two classes
	Either                   // the two locks can change places
	Earlier                  // the first in the order of InOrder
	Later                    // the second; other code can meet the two in either order
	Above                    // in the object that has Field
	Below                    // in the object that Field leads to
	Kept                     // in the object that was made for Field
	Element                  // the element of an array or map that a constant picks
	Variable                 // in the object that a local variable names
	Captured                 // the same, as the closures of that function see it
)
