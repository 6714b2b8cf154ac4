package summary

import (
	"go/token"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Unit is all that one package contributes to the analysis of others.
type Unit struct {
	Path   string
	Module string // its path, or "" outside a module
	Std    bool   // of the standard library, whose own locks do not concern importers

	Summaries map[FuncID]*Summary
	Flows     map[FuncID]*Flow
	Types     map[ident.TypeID]*Type
	Fields    map[ident.Class]Traits
	Classes   map[ident.Class]Use

	Lists

	// A decoded unit has its summaries, flows, types, fields and pending calls
	// here instead, and gives them through a [World].
	shelf *shelf
}

// Lists holds the parts of a unit that are kept in source order.
type Lists struct {
	Bindings []Binding
	Pending  []Effect // calls through slots under a lock, which an importer may yet bind
	Edges    []Edge
	Orders   []Order
}

// NewUnit returns an empty unit for a package.
func NewUnit(path string, std bool) *Unit {
	return &Unit{
		Path: path, Std: std,
		Summaries: map[FuncID]*Summary{}, Flows: map[FuncID]*Flow{}, Types: map[ident.TypeID]*Type{},
		Fields: map[ident.Class]Traits{}, Classes: map[ident.Class]Use{},
	}
}

// A Type says how to find the methods of a defined type.
type Type struct {
	Methods []Method
	Fields  []ident.Field // those that are embedded or exported, and have a Target
}

// A Method is one that a type declares itself.
type Method struct {
	Name    string
	Pointer bool
}

// Traits are what the stores into a field or variable show about it.
type Traits struct {
	Sole     bool        // only ever given an object made for it
	Open     bool        // an importer can put a func or interface there
	Buffered bool        // given a channel with a buffer
	Back     bool        // points to an object from which its own is reached
	Via      ident.Class // for Back within one type, the field that it undoes
}

// Use is what a package does with a class of locks.
type Use struct {
	Written   bool // locked exclusively
	Embedded  bool // the last part of its name may be left out
	Reachable bool // importers can name it
	HandedOff bool // released by a goroutine that did not take it
}

// A Binding records that a slot is given a value.
type Binding struct {
	Kind  SlotKind
	Slot  ident.Class
	Value Value      // in terms of [Owner], as far as it is related to it
	Role  ident.Path // of the slot at the store, for its role
	Site  *Site
}

// A Node is a class, or those of its instances that stand in one relation to
// the others.
type Node struct {
	Class ident.Class
	Part  Part // empty for the whole class
}

// An End is one lock of an [Edge].
type End struct {
	Node
	Mode  Mode
	Role  ident.Role
	Trace *Trace
}

// A Gate is a further lock that is held across an edge.
type Gate struct {
	Class ident.Class
	Mode  Mode
}

// An Edge says that To can be taken while From is held.
type Edge struct {
	From, To End
	Gates    []Gate
	Ordered  bool // within one call of InOrder
	Implied  bool // another lock is taken between the two
	Blamed   bool // a finding reports it, so it closes no further cycle
}

// A Part tells one lock of a class from another in an edge that has both.
type Part struct {
	Kind  PartKind
	Field ident.Class // for Above, Below and Kept
	Func  FuncID      // for Variable and Captured
	Local int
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
	Variable                 // in the object that a local variable names
	Captured                 // the same, as the closures of that function see it
)

// An Order declares that Before is taken before After.
type Order struct {
	Before, After ident.Class
	Position      token.Position
}
