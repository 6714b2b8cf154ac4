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

// A Gate is a further lock that is held across an edge.
type Gate struct {
	Class ident.Class
	Mode  summary.Mode
}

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
