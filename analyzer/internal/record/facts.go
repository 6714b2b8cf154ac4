package record

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// Facts are what one layer of a package adds to a program.
type Facts struct {
	Classes  map[ident.Class]Use
	Bindings []Binding
	Orders   []Order
	Edges    wire.Lazy[[]*Edge]

	// Pending holds, by slot, the calls under a lock that an importer may yet bind.
	Pending wire.Table[ident.Class, []summary.Effect]

	Observed wire.Lazy[Observed] // not for importers
}

// forImporters leaves out what only the checks of the package itself read. Of
// the standard library that is nearly all: nobody else can take its locks.
func (f *Facts) forImporters(std bool) *Facts {
	switch {
	case f == nil:
		return nil
	case std:
		return &Facts{Classes: f.Classes}
	}
	edges := slices.DeleteFunc(slices.Clone(f.Edges.Get()), func(e *Edge) bool { return e.Implied })
	return &Facts{Classes: f.Classes, Bindings: f.Bindings, Orders: f.Orders, Edges: wire.Of(edges), Pending: f.Pending}
}

// A Type says how to find the methods of a defined type.
type Type struct {
	Methods []Method
	Like    ident.TypeID  // the struct type that it is declared as, and converted to or from
	Fields  []ident.Field // those that are embedded or exported, and have a Target
}

// A Method is one that a type declares itself.
type Method struct {
	Name            string
	Pointer         bool
	Params, Results int
}

// Traits are what the stores into a field or variable show about it.
type Traits struct {
	Sole bool        // only ever given an object made for it
	Open bool        // an importer can put a func or interface there
	Back assume.Set  // why it is taken to point to an object from which its own is reached
	Via  ident.Class // for Back within one type, the field that it undoes
}

// Use is what a package does with a class of locks.
type Use struct {
	Written   bool // locked exclusively
	Embedded  bool // the last part of its name may be left out
	Reachable bool // importers can name it
	HandedOff bool // released by a goroutine that did not take it
	Allowed   bool // AllowHandoff is called on one
}

// With returns what u and v do together.
func (u Use) With(v Use) Use {
	return Use{u.Written || v.Written, u.Embedded || v.Embedded, u.Reachable || v.Reachable, u.HandedOff || v.HandedOff, u.Allowed || v.Allowed}
}

// A Binding records that a slot is given a value.
type Binding struct {
	Kind  summary.SlotKind
	Slot  ident.Class
	Value summary.Value // in terms of [summary.Owner], as far as it is related to it
	Role  ident.Path    // of the slot at the store, for its role
	Site  *summary.Site
}

// An Order declares that Before is taken before After. Without Before, After is a
// leaf: any other lock may be taken before it, and none after.
type Order struct {
	Before, After ident.Class
	At            *summary.Site
}

// Leaf reports whether o declares a leaf.
func (o Order) Leaf() bool { return o.Before.IsZero() }

// In says what o declares, as the package pkg would.
func (o Order) In(pkg string) string {
	if o.Leaf() {
		return "leaf " + o.After.In(pkg)
	}
	return o.Before.In(pkg) + " < " + o.After.In(pkg)
}
