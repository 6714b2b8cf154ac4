package values

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A write is a store with the path that it writes.
type write struct {
	store *ssa.Store
	at    ident.Path
}

// rehome names a local object by the field in which it is put.
func (s *scan) rehome(path ident.Path) ident.Path {
	start := path.Base()
	for range len(s.homes) {
		home, ok := s.homes[path.Base()]
		if !ok || home.Base() == start {
			break
		}
		path = home.Join(path.Steps(0))
	}
	return path
}

// findOwners decides, of two objects that are kept in each other, which owns the
// other. The owner has no home: the field that leads to it points back.
func (s *scan) findOwners() {
	for _, st := range s.stores {
		inner, outer := st.Value.Path, st.At.Base()
		if home, housed := s.homes[outer]; housed && home.Base() == inner && s.homes[inner].Base() == outer && s.owns(outer, inner) {
			delete(s.homes, outer)
		}
	}
}

// owns picks the object that the function returns, or else the one made first.
func (s *scan) owns(a, b ident.Path) bool {
	if s.gives(a) != s.gives(b) {
		return s.gives(a)
	}
	x, y := s.Definition(a.Root()), s.Definition(b.Root())
	s.ownership = s.pkg.Program.Assume(assume.FirstOwns)
	return x != nil && y != nil && x.Pos() < y.Pos()
}

func (s *scan) gives(object ident.Path) bool {
	return slices.ContainsFunc(s.returns, func(ret *ssa.Return) bool {
		return len(ret.Results) > 0 && s.Value(Returned(ret, 0)).Path == object
	})
}
