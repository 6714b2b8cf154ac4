package values

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// traits gathers evidence about fields and variables from all their stores.
type traits map[ident.Class]*evidence

type evidence struct {
	given, borrowed bool // a new object; any other
	built, changed  bool // set when its own object is made, as a back-pointer is; set otherwise
	mutual          bool // set to an object that is made with its own, and keeps it
	linked          bool // set to the object into which its own is put
	via             ident.Class
	open            bool
	ownership       assume.Set
	concluded       bool
}

func (t *traits) of(c ident.Class) *evidence {
	if *t == nil {
		*t = traits{}
	}
	if (*t)[c] == nil {
		(*t)[c] = &evidence{}
	}
	return (*t)[c]
}

// conclude records the traits of the fields that have none yet: what tests do to
// a field does not change what it is.
func (t traits) conclude(r *record.Record) {
	for class, e := range t {
		found := record.Traits{Sole: e.given && !e.borrowed, Open: e.open, Back: e.back(), Via: e.via}
		if class.Pkg == r.Path && !e.concluded && found != (record.Traits{}) {
			r.Fields.Set(class, found)
		}
		e.concluded = true
	}
}

func (e *evidence) back() assume.Set {
	switch {
	case e.linked:
		return assume.MutualPointer
	case !e.built || e.changed:
		return 0
	case e.mutual:
		return assume.MutualPointer | e.ownership
	}
	return assume.BackPointer | e.ownership
}

// noteTraits weighs a store to the field or variable at path.
func (s *scan) noteTraits(st *ssa.Store, at ident.Path) {
	class, _ := at.Slot()
	value := s.Value(st.Val).Path
	if class.IsZero() || value == ident.Nil {
		return
	}
	made := s.Definition(value.Root())
	if _, pointer := ident.Deref(st.Val.Type()); !pointer && !types.IsInterface(st.Val.Type()) {
		return
	}
	e := s.pkg.traits.of(class)
	isNew, _ := s.made(made)
	isNew = isNew && value.Depth() == 0 && s.homes[value] == at
	e.given, e.borrowed = e.given || isNew, e.borrowed || !isNew
	if field, ok := st.Addr.(*ssa.FieldAddr); ok && s.pointsBack(field, st.Val) {
		e.built, e.ownership = true, e.ownership|s.ownership
	} else {
		e.changed = true
	}
}

// pointsBack reports whether storing v in field looks like the setting of a
// back-pointer: the field belongs to an object being made, v is not made with
// it, and there is no second candidate among the fields or the parameters.
func (s *scan) pointsBack(field *ssa.FieldAddr, v ssa.Value) bool {
	object, value := s.Value(field.X).Path, s.Value(v).Path
	isNew, _ := s.made(s.Definition(object.Root()))
	if !isNew || ident.TypeOf(v.Type()).Name == "" || types.Identical(field.X.Type(), v.Type()) {
		return false
	}
	if home, housed := s.homes[value]; housed && home.Base() == object.Base() && !s.contains(value, object) {
		return false
	}
	t, _ := ident.Deref(field.X.Type())
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return false
	}
	rivals := slices.DeleteFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return !types.Identical(f.Type(), v.Type()) })
	return len(rivals) == 1 && !slices.ContainsFunc(s.SSA.Params, func(p *ssa.Parameter) bool {
		return types.Identical(p.Type(), v.Type()) && s.Value(p).Path != value
	})
}

func (s *scan) contains(outer, inner ident.Path) bool { return s.homes[inner.Base()].Base() == outer }

// noteLinks looks for the surest sign of a back-pointer: the function also
// puts the field's object into the one that the field is set to.
func (s *scan) noteLinks() {
	kept := map[[2]ident.Path][]ident.Path{} // where each child is put in each parent
	backs := slices.Clone(s.stores)
	for _, down := range s.stores {
		if _, parent := down.At.Slot(); parent.Exact() && down.Value.Path.Exact() {
			pair := [2]ident.Path{down.Value.Path, parent}
			kept[pair] = append(kept[pair], down.At)
		}
		if shape := down.Value.Shape; shape != nil { // as its constructor has set them
			for _, m := range shape.Fields {
				backs = append(backs, store{Store: summary.Store{At: down.Value.Path.Then(m.At.Last()), Value: m.Value}})
				s.noteStray(m, down.At)
			}
		}
	}
	for _, back := range backs {
		if step := back.At.Last(); back.Kind == 0 && step.Kind == ident.Down && step.Field().Target.Name != "" {
			for _, down := range kept[[2]ident.Path{back.At.Parent(), back.Value.Path}] {
				s.noteLink(back, down)
			}
		}
	}
}

// noteStray looks for the surest sign against a back-pointer: an object is put into
// one of the type that its field points to, while that field is set to another.
func (s *scan) noteStray(m summary.Member, kept ident.Path) {
	field, to := m.At.Last().Field(), m.Value.Path
	slot, keeper := kept.Slot()
	if slot.Owner() == field.Target && to != keeper && to.Depth()+keeper.Depth() == 0 && (s.Makes(to) || s.Makes(keeper)) {
		s.pkg.traits.of(field.Class()).changed = true
	}
}

// noteLink judges a pair of stores. Of two plain pointers to each other, either
// undoes the other only within one type; between types it is the one set in the
// new object.
func (s *scan) noteLink(back store, down ident.Path) {
	field := back.At.Last().Field()
	if e := s.pkg.traits.of(field.Class()); field.Owner == field.Target {
		e.linked = true
		e.via, _ = down.Slot()
	} else if down.Last().Kind == ident.Elem || back.At.Kind() == ident.Local && back.Value.Path.Kind() != ident.Local {
		e.linked = true
	} else {
		e.mutual = true
	}
}
