package values

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A bindingKey tells apart the bindings that are worth keeping apart.
type bindingKey struct {
	kind        summary.SlotKind
	slot, role  ident.Class
	fn          summary.FuncID
	of          ident.TypeID
	path, bound ident.Path
}

// bind records what st gives its slot, as far as this function knows it.
func (s *scan) bind(st store) {
	switch prog := s.pkg.Program; st.Kind {
	case summary.Callable:
		s.bindCallable(st)
	case summary.Shared:
		s.bindAlias(st, st.Value)
	case summary.Locker:
		s.bindAlias(st, prog.Select(st.Value, ident.LockerStep))
	case summary.CondVar:
		s.bindAlias(st, prog.Select(prog.Select(st.Value, ident.CondStep), ident.LockerStep))
	}
}

func (s *scan) bindCallable(st store) {
	slot, owner := st.At.Slot()
	from, _ := st.Value.Path.Slot()
	if shape := st.Value.Shape; shape == nil || shape.Func.Name == "" && shape.Method == "" && shape.Type.Name == "" {
		if from == slot || !s.pkg.Program.Tracks(from) {
			return
		}
	}
	value := s.pkg.Program.Map(st.Value, func(path ident.Path) summary.Value { return summary.Value{Path: s.relative(path, owner)} })
	s.addBinding(st, slot, value)
}

// bindAlias records that the field at st.At refers to the lock or channel target.
func (s *scan) bindAlias(st store, target summary.Value) {
	to := target.Path
	if st.At.Last().Kind == ident.Elem || st.Value.Path == ident.Nil || !to.Settled() {
		return
	}
	if to.Kind() == ident.Local && to.Object().Depth() == 0 && to.Object() == to {
		local := to
		to = s.rehome(to.Base()).Join(to.Inside())
		if _, made := s.Definition(local.Root()).(*ssa.MakeChan); made && to.Class() == st.At.Class() {
			// Whoever gets the channel from this function gets the field's.
			s.addBinding(st, local.Class(), summary.Value{Path: to.Forget()})
		}
	}
	s.addBinding(st, st.At.Class(), summary.Value{Path: s.relative(to, st.At.Object()), Assumes: target.Assumes})
}

func (s *scan) addBinding(st store, slot ident.Class, value summary.Value) {
	if !s.pkg.Program.Tracks(slot) {
		return
	}
	b := record.Binding{Kind: st.Kind, Slot: slot, Value: value.Assuming(s.ownership), Role: s.rehome(st.At).Forget()}
	key := bindingKey{kind: b.Kind, slot: slot, role: b.Role.Role().Class, path: value.Path}
	if shape := value.Shape; shape != nil {
		key.fn, key.of = shape.Func, shape.Type
		if len(shape.Bound) > 0 {
			key.bound = shape.Bound[0].Path
		}
	}
	if !s.pkg.bound[key] {
		s.pkg.bound[key] = true
		b.Site = s.Site(st.instr)
		s.pkg.Program.Bindings = append(s.pkg.Program.Bindings, b)
	}
}

// relative returns path as seen from the object owner: up to what they have in
// common, and down from there. If they have nothing, only its class is kept.
func (s *scan) relative(path, owner ident.Path) ident.Path {
	if path.Kind() == ident.Const || path.Kind() == ident.Global && !path.Keyed() {
		return path
	}
	if path.Common(owner) < 0 {
		path, owner = s.rehome(path), s.rehome(owner)
	}
	common := path.Common(owner)
	if common < 0 {
		return path.Forget()
	}
	relative := summary.Owner
	for _, step := range slices.Backward(owner.Steps(common)) {
		relative = relative.Then(step.Inverse())
	}
	return relative.Join(path.Steps(common)).Unkeyed()
}
