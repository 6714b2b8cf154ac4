package diagram

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Near cuts the order graph down to the edges that lead to or from the named
// lock in at most depth steps, and the cycles that pass through it. The name may
// also be a class, with or without its package. It fails if no lock is called so.
func Near(s graph.Snapshot, name string, depth int) (graph.Snapshot, error) {
	centre := map[graph.LockID]bool{}
	for _, l := range s.Index() {
		if isCalled(l, name) {
			centre[l.ID] = true
		}
	}
	if len(centre) == 0 {
		return s, fmt.Errorf("no lock in the graph is called %q%s", name, suggestions(s.Locks, name))
	}
	cycles, _ := s.Cycles()
	s.Reports = slices.Concat(
		slices.DeleteFunc(slices.Clone(s.Reports), func(r graph.Report) bool { return len(r.Edges) > 0 }),
		slices.DeleteFunc(cycles, func(r graph.Report) bool {
			return !slices.ContainsFunc(r.Edges, func(e graph.Edge) bool { return centre[e.From] })
		}))
	below := reach(s.Edges, centre, depth-1, func(e graph.Edge) (from, to graph.LockID) { return e.From, e.To })
	above := reach(s.Edges, centre, depth-1, func(e graph.Edge) (from, to graph.LockID) { return e.To, e.From })
	s.Edges = slices.DeleteFunc(slices.Clone(s.Edges), func(e graph.Edge) bool { return !below[e.From] && !above[e.To] })
	if !s.Classes { // A verdict on what is left says nothing of the cycles that were cut.
		s.Notes = append(slices.Clip(s.Notes), "only the order around "+name+" is shown and judged")
	}
	return s, nil
}

// isCalled takes a lock's name, or its class with or without the package.
func isCalled(l graph.Lock, name string) bool {
	full := path.Join(path.Dir(l.Package), l.Class)
	return l.String() == name || strings.HasSuffix("."+l.Class, "."+name) || full == name
}

// reach returns the locks within some steps of start.
func reach(edges []graph.Edge, start map[graph.LockID]bool, steps int, ends func(graph.Edge) (from, to graph.LockID)) map[graph.LockID]bool {
	for range steps {
		next := maps.Clone(start)
		for _, e := range edges {
			if from, to := ends(e); start[from] {
				next[to] = true
			}
		}
		if len(next) == len(start) {
			break
		}
		start = next
	}
	return start
}

const maxSuggestions = 8

// suggestions names some locks, first those that resemble name.
func suggestions(locks []graph.Lock, name string) string {
	var alike, others []string
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	for _, l := range locks {
		if text := graph.Printable(l.String()); strings.Contains(strings.ToLower(text), stem) {
			alike = append(alike, text)
		} else {
			others = append(others, text)
		}
	}
	names := slices.Concat(alike, others)
	if len(names) == 0 {
		return "; the graph is empty"
	}
	return "; among its locks are " + strings.Join(names[:min(len(names), maxSuggestions)], ", ")
}
