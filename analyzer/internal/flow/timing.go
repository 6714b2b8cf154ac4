package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Fresh reports whether the lock at path is in an object that the site's
// function made, and that no other goroutine can have reached by then.
func (s *Site) Fresh(path ident.Path) bool {
	if path.Kind() != ident.Local {
		return false
	}
	shared, made := s.Func.SharedAt(path)
	return made && !slices.ContainsFunc(shared, func(at ssa.Instruction) bool {
		return at == s.Instr || s.Deferred() || precedes(at, s.Instr)
	})
}

// Private is like Fresh, and also holds of a parameter that is fresh in every caller.
func (s *Site) Private(path ident.Path) bool { return s.private(path, nil) }

func (s *Site) private(path ident.Path, open []*Func) bool {
	f := s.Func
	if path.Kind() != ident.Param {
		return s.Fresh(path)
	}
	return !f.Root() && !slices.Contains(open, f) && !slices.ContainsFunc(f.Callers, func(caller *Site) bool {
		call := &caller.Effects[0]
		callees := f.pkg.Program.Resolve(call.Target, call.Call, nil)
		return caller.Async() || len(callees) != 1 || !caller.private(f.pkg.Program.Substitution(callees[0].Args).Path(path), append(open, f))
	})
}

// ServesNewObject reports whether a go statement, outside any loop, is given an
// object that its function has made.
func (s *Site) ServesNewObject() bool {
	call := &s.Effects[0]
	given := call.Call.Args
	if call.Target.Shape != nil {
		given = slices.Concat(given, call.Target.Shape.Bound)
	}
	return !s.Looped() && slices.ContainsFunc(given, func(v summary.Value) bool {
		return v.Path.Depth() == 0 && v.Path.Root().Name == "" && s.Func.Makes(v.Path)
	})
}

// AlwaysBefore reports whether s has run whenever t runs.
func (s *Site) AlwaysBefore(t *Site) bool { return !s.Deferred() && s != t && always(s.Instr, t.Instr) }

// OnlyAfter reports whether s can run after t, and never before it.
func (s *Site) OnlyAfter(t *Site) bool {
	switch {
	case s.Deferred():
		return !t.Deferred() || s.index < t.index
	case t.Deferred():
		return false
	}
	return s.index > t.index && !s.Looped() && precedes(t.Instr, s.Instr)
}
