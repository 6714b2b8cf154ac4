package known

import "github.com/lockgraph/lockgraph/analyzer/internal/summary"

// Described returns each function that has a description, with the values in that.
func Described() map[summary.FuncID][]summary.Value {
	described := map[summary.FuncID][]summary.Value{}
	for id := range all.slow {
		described[id] = nil
	}
	for id, s := range all.summaries {
		described[id] = nil
		for _, e := range s.Effects {
			described[id] = append(described[id], e.Target)
		}
	}
	for id, flow := range all.flows {
		described[id] = append(described[id], flow.Returns...)
	}
	delete(described, fn(limitPath, release))
	return described
}
