package attach

// The standard library guards some of its lock orders with state that the
// tracker cannot see: a count of forks in syscall, the sole use of a connection
// in database/sql. Nor could a user repair one. So an order to which no other
// code has contributed is left out of reports and snapshots. If it does hang,
// that is still reported.

import (
	"path"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A stdlib reports whether a file is the standard library's.
type stdlib func(file string) bool

// owns reports whether r predicts a deadlock from the library's own edges alone.
func (has stdlib) owns(r *graph.Report) bool {
	return len(r.Edges) > 0 && !slices.ContainsFunc(r.Edges, func(e graph.Edge) bool { return !has.ownsEdge(e) })
}

// ownsEdge reports whether the library took both locks, and did not come to the
// second through a callback, as a logger does through its writer.
func (has stdlib) ownsEdge(e graph.Edge) bool {
	held := e.FromStack.Site().File
	if !has(held) || !has(e.ToStack.Site().File) {
		return false
	}
	foreign := slices.IndexFunc(e.ToStack, func(f graph.Frame) bool { return !has(f.File) })
	return foreign < 0 || !slices.ContainsFunc(e.ToStack[foreign:], func(f graph.Frame) bool {
		return has(f.File) && path.Dir(f.File) == path.Dir(held)
	})
}

// prune drops the library's own edges, and the locks that only they refer to.
func (has stdlib) prune(s *graph.Snapshot) {
	s.Edges = slices.DeleteFunc(s.Edges, has.ownsEdge)
	used := map[graph.LockID]bool{}
	for lock := range sites(s) {
		used[lock] = true
	}
	s.Locks = slices.DeleteFunc(s.Locks, func(l graph.Lock) bool { return !used[l.ID] && l.Kind != graph.Pool })
}
