package values

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// traits gathers evidence about fields and variables from all their stores.
type traits map[ident.Class]*evidence

type evidence struct {
	given, borrowed bool // a new object; any other
	built, changed  bool // set when its own object is made, as a back-pointer is; set otherwise
	linked          bool // set to the object into which its own is put
	via             ident.Class
	open, buffered  bool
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

func (t traits) conclude(u *summary.Unit) {
	for class, e := range t {
		found := summary.Traits{
			Sole: e.given && !e.borrowed, Open: e.open, Buffered: e.buffered,
			Back: e.linked || e.built && !e.changed, Via: e.via,
		}
		if class.Pkg == u.Path && found != (summary.Traits{}) {
			u.Fields[class] = found
		}
	}
}

// noteTraits weighs a store to the field or variable at path.
func (s *scan) noteTraits(st *ssa.Store, at ident.Path) {
	class, _ := at.Slot()
	value := s.Value(st.Val).Path
	if class.IsZero() || value == ident.Nil {
		return
	}
	made := s.Definition(value.Root())
	if _, isChan := st.Val.Type().Underlying().(*types.Chan); isChan {
		e := s.pkg.traits.of(class)
		e.buffered = e.buffered || Buffered(made)
		return
	}
	if _, pointer := ident.Deref(st.Val.Type()); !pointer && !types.IsInterface(st.Val.Type()) {
		return
	}
	e := s.pkg.traits.of(class)
	isNew, _ := s.made(made)
	isNew = isNew && value.Depth() == 0 && s.homes[value] == at
	e.given, e.borrowed = e.given || isNew, e.borrowed || !isNew
	if field, ok := st.Addr.(*ssa.FieldAddr); ok && s.pointsBack(field, st.Val) {
		e.built = true
	} else {
		e.changed = true
	}
}

// Buffered reports whether v makes a channel that may have a buffer.
func Buffered(v ssa.Value) bool {
	made, ok := v.(*ssa.MakeChan)
	if !ok {
		return false
	}
	size, constant := made.Size.(*ssa.Const)
	return !constant || size.Int64() > 0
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
func (s *scan) noteLinks(back store) {
	step := back.At.Last()
	if back.Kind != 0 || step.Kind != ident.Down || step.Field().Target.Name == "" {
		return
	}
	child, parent := back.At.Parent(), back.Value.Path
	for _, down := range s.stores[:min(len(s.stores), maxLinks)] {
		slot, owner := down.At.Slot()
		if !down.Value.Path.Same(child) || !owner.Same(parent) {
			continue
		}
		// Of two plain pointers to each other, either undoes the other only
		// within one type; between types it is the one set in the new object.
		field := step.Field()
		if e := s.pkg.traits.of(field.Class()); field.Owner == field.Target {
			e.linked, e.via = true, slot
		} else if down.At.Last().Kind == ident.Elem || child.Kind() == ident.Local && parent.Kind() != ident.Local {
			e.linked = true
		}
	}
}

// maxLinks bounds the stores of one function that are compared in pairs.
const maxLinks = 200
