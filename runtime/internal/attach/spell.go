package attach

import (
	"cmp"
	"iter"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/spell"
)

// spellLocks gives each lock of a snapshot the spelling of its first site that
// has one, and where possible of a line that takes no other lock.
func spellLocks(s *graph.Snapshot, spellAt func(file string, line int) string) {
	spellings := map[graph.LockID]string{}
	for lock, at := range sites(s) {
		if name := spellings[lock]; name == "" || spell.Ambiguous(name) {
			spellings[lock] = cmp.Or(spellAt(at.File, at.Line), name)
		}
	}
	for i, l := range s.Locks {
		s.Locks[i].Spelling = spellings[l.ID]
	}
}

// sites yields each place where a snapshot has a lock taken or waited for.
func sites(s *graph.Snapshot) iter.Seq2[graph.LockID, graph.Frame] {
	return func(yield func(graph.LockID, graph.Frame) bool) {
		for _, g := range s.Goroutines {
			for _, h := range g.Holds {
				if !yield(h.Lock, h.Stack.Site()) {
					return
				}
			}
			if g.Wait != nil && !yield(g.Wait.Lock, g.Wait.Stack.Site()) {
				return
			}
		}
		for _, e := range s.Edges {
			if !yield(e.From, e.FromStack.Site()) || !yield(e.To, e.ToStack.Site()) {
				return
			}
		}
	}
}
