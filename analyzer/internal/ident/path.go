// Package ident names locks: an instance is a [Path], and the declaration that
// it leads to is its [Class].
//
// A path ignores pointers: x.f stands for the field, its address and what it
// points to alike, so a lock has one path however it is stored.
package ident

import (
	"slices"
	"strings"
	"unique"
)

// A RootKind says where a path starts.
type RootKind uint8

// The kinds of root.
const (
	Unknown RootKind = iota // some value; never the same as another
	Param                   // Index counts captured variables, then the receiver and parameters
	Result                  // in a summary, the result Index
	Owner                   // in a binding, the object that has the slot
	Global                  // Name in package Pkg
	Local                   // the value Index of one function
	Const                   // Name is the exact text of a constant
)

// A Root is the start of a path.
type Root struct {
	Kind  RootKind
	Index int
	Pkg   string
	Name  string // for a Local, set only if it is a variable that holds a lock or channel itself
}

// A TypeID names a defined type, without type arguments.
type TypeID struct{ Pkg, Name string }

// A Field is a field of a struct.
type Field struct {
	Owner    TypeID // Name is empty if the struct has none
	Name     string
	Target   TypeID // the defined type that the field holds or points to
	Embedded bool
	Indirect bool // holds a reference, not the value itself
	Inner    bool // the struct is a mutex type or has no name, so what holds it names the lock
	Rendered bool // fmt and encoding/json look at it
}

// A StepKind says how a path goes on.
type StepKind uint8

// The kinds of step.
const (
	Down   StepKind = iota + 1 // to a field
	Up                         // to the struct whose field this is
	Elem                       // to an element
	UpElem                     // to the collection whose element this is
	Reader                     // to the read side of a lock
	Getter                     // to what the method Field.Name returns
)

// A Step is one selection.
type Step struct {
	Kind  StepKind
	field unique.Handle[Field]
	Key   Path // of an element; zero if unknown
}

// FieldStep returns a step of a kind that names a field.
func FieldStep(kind StepKind, f Field) Step { return Step{Kind: kind, field: unique.Make(f)} }

// Steps from an interface to the lock that its Lock method takes, and from a
// sync.Cond to its L.
var (
	LockerStep = FieldStep(Down, Field{Name: "Locker", Embedded: true, Inner: true})
	CondStep   = FieldStep(Down, Field{Owner: TypeID{"sync", "Cond"}, Name: "L", Indirect: true, Inner: true})
)

// Field returns the step's field, if it has one.
func (s Step) Field() Field {
	if s.field == (unique.Handle[Field]{}) {
		return Field{}
	}
	return s.field.Value()
}

// SameSelection reports whether the steps differ at most in their key.
func (s Step) SameSelection(t Step) bool { return s.Kind == t.Kind && s.field == t.field }

// Inverse returns the step that undoes s.
func (s Step) Inverse() Step {
	if s.Kind == Elem {
		return Step{Kind: UpElem}
	}
	return Step{Kind: Up, field: s.field}
}

// A Path is a root and some steps. Paths are interned, so they are cheap to
// copy and compare. The zero Path is an unknown root.
type Path struct{ h unique.Handle[node] }

type node struct {
	parent Path
	step   Step
	root   unique.Handle[Root]
	kind   RootKind
	depth  uint8
	vague  bool // an unknown root or key: equal paths need not be one object
	keyed  bool // some key is not a constant
}

// maxDepth bounds a path, so that recursion over a list comes to rest.
const maxDepth = 10

// At returns the path that is just root.
func At(root Root) Path {
	if root.Kind == Unknown {
		return Path{}
	}
	return Path{unique.Make(node{root: unique.Make(root), kind: root.Kind})}
}

// Paths of constants that conditions compare with.
var (
	Nil  = At(Root{Kind: Const, Name: "nil"})
	True = At(Root{Kind: Const, Name: "true"})
)

func (p Path) node() node {
	if p == (Path{}) {
		return node{vague: true}
	}
	return p.h.Value()
}

// IsZero reports whether nothing at all is known of p.
func (p Path) IsZero() bool { return p == Path{} }

// Kind returns the kind of p's root.
func (p Path) Kind() RootKind { return p.node().kind }

// Root returns the start of p.
func (p Path) Root() Root {
	if n := p.node(); n.kind != Unknown {
		return n.root.Value()
	}
	return Root{}
}

// Depth returns the number of steps.
func (p Path) Depth() int { return int(p.node().depth) }

// Parent returns p without its last step.
func (p Path) Parent() Path { return p.node().parent }

// Last returns the last step, or the zero Step.
func (p Path) Last() Step { return p.node().step }

// Exact reports whether p stands for one object.
func (p Path) Exact() bool { return !p.node().vague }

// Keyed reports whether p selects an element by a variable.
func (p Path) Keyed() bool { return p.node().keyed }

// Same reports whether p and q are known to be one object.
func (p Path) Same(q Path) bool { return p == q && p.Exact() }

// Base returns p without any step.
func (p Path) Base() Path { return p.Prefix(0) }

// Prefix returns the first depth steps of p.
func (p Path) Prefix(depth int) Path {
	for n := p.node(); int(n.depth) > depth; n = p.node() {
		p = n.parent
	}
	return p
}

// HasPrefix reports whether p is q or goes on from it.
func (p Path) HasPrefix(q Path) bool { return !q.IsZero() && p.Prefix(q.Depth()) == q }

// Common returns the depth of the longest prefix of both p and q, or -1.
func (p Path) Common(q Path) int {
	depth := min(p.Depth(), q.Depth())
	for ; depth >= 0 && !p.Prefix(depth).Same(q.Prefix(depth)); depth-- {
	}
	return depth
}

// Steps returns the steps of p after the first skip.
func (p Path) Steps(skip int) []Step {
	steps := make([]Step, max(p.Depth()-skip, 0))
	for i := range slices.Backward(steps) {
		n := p.node()
		steps[i], p = n.step, n.parent
	}
	return steps
}

// Then returns p followed by s. A step up undoes the matching step down.
func (p Path) Then(s Step) Path {
	n := p.node()
	switch {
	case n.kind == Const:
		return Path{}.Then(s)
	case s.Kind == Up && n.step.Kind == Down && n.step.field == s.field, s.Kind == UpElem && n.step.Kind == Elem,
		s.Kind == Down && n.step.Kind == Up && n.step.field == s.field:
		return n.parent
	case n.depth >= maxDepth:
		return p.Forget().Then(s)
	}
	elem := s.Kind == Elem
	return Path{unique.Make(node{
		parent: p, step: s, root: n.root, kind: n.kind, depth: n.depth + 1,
		vague: n.vague || elem && !s.Key.Exact(),
		keyed: n.keyed || elem && !s.Key.IsZero() && s.Key.Kind() != Const,
	})}
}

// Join returns p followed by steps.
func (p Path) Join(steps []Step) Path {
	for _, s := range steps {
		p = p.Then(s)
	}
	return p
}

// Forget returns a path with an unknown root and only the last steps of p:
// enough to keep its class and role.
func (p Path) Forget() Path {
	if p.Kind() == Global && p.Depth() < maxDepth {
		return p.Unkeyed()
	}
	keep := 0
	if role := p.roleAt(); role.Depth() > 0 {
		keep = p.Depth() - role.Depth() + 1
	}
	if keep == 0 || keep > maxDepth/2 {
		keep = min(p.Depth(), maxDepth/2)
	}
	if root := p.Root(); root.Kind == Local && root.Name != "" && p.classAt().Depth() == 0 {
		return At(Root{Kind: Local, Index: -1, Pkg: root.Pkg, Name: root.Name}).Then(Step{Kind: Elem})
	}
	return Path{}.Join(p.Steps(p.Depth() - keep)).Unkeyed()
}

// Unkeyed returns p with every key that is not a constant made unknown.
func (p Path) Unkeyed() Path {
	n := p.node()
	if !n.keyed {
		return p
	}
	if n.step.Key.Kind() != Const {
		n.step.Key = Path{}
	}
	return n.parent.Unkeyed().Then(n.step)
}

// Mentions reports whether the root of p or of one of its keys satisfies is.
func (p Path) Mentions(is func(Root) bool) bool {
	for n := p.node(); n.keyed; n = n.parent.node() {
		if !n.step.Key.IsZero() && n.step.Key.Mentions(is) {
			return true
		}
	}
	return is(p.Root())
}

// Rekeyed returns p with key in place of each unknown one.
func (p Path) Rekeyed(key Path) Path {
	n := p.node()
	if !n.vague || n.depth == 0 {
		return p
	}
	if n.step.Kind == Elem && !n.step.Key.Exact() {
		n.step.Key = key
	}
	return n.parent.Rekeyed(key).Then(n.step)
}

// Spell returns p as source would spell it, given the text of its root.
func (p Path) Spell(root string) string {
	var b strings.Builder
	b.WriteString(root)
	for _, s := range p.Steps(0) {
		switch f := s.Field(); {
		case s.Kind == Elem:
			b.WriteString("[]")
		case s.Kind == Down && !f.Embedded:
			b.WriteString("." + f.Name)
		}
	}
	return b.String()
}
