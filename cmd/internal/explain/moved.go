package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/hang"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// neighbours is what the dumps before and after one, of the same process, show of its goroutines.
type neighbours struct {
	still map[int64]bool // they are where they were in the dump before
	moved map[int64]bool // they are elsewhere in the dump after
}

// neighboursOf compares dump i with those around it. Live says that all were just taken from one server.
func neighboursOf(dumps []*dump.Dump, i int, live bool) (n neighbours) {
	if i > 0 {
		n.still, _ = compare(dumps[i-1], dumps[i])
	}
	if i+1 < len(dumps) {
		_, n.moved = compare(dumps[i], dumps[i+1])
	}
	if live && n.moved != nil {
		gone := map[int64]bool{}
		for _, g := range dumps[i].Goroutines {
			gone[g.ID] = true
		}
		for _, g := range dumps[i+1].Goroutines {
			delete(gone, g.ID)
		}
		maps.Copy(n.moved, gone)
	}
	return n
}

// compare returns nothing unless the later dump can be of the same process: the earlier did
// not end that, and goroutines with one id were started alike. A goroutine that has gone counts
// as neither, since that is also how another process looks.
func compare(earlier, later *dump.Dump) (still, moved map[int64]bool) {
	if earlier.Cause != dump.Asked || earlier.Profile || later.Profile || earlier.Partial() {
		return nil, nil
	}
	before := map[int64]*dump.Goroutine{}
	for _, g := range earlier.Goroutines {
		before[g.ID] = g
	}
	still, moved = map[int64]bool{}, map[int64]bool{}
	for _, g := range later.Goroutines {
		switch then := before[g.ID]; {
		case then == nil:
		case then.Creator != g.Creator || then.Parent != g.Parent:
			return nil, nil
		case g.Running() || then.State != g.State || !slices.Equal(places(then), places(g)):
			moved[g.ID] = true
		default:
			still[g.ID] = true
		}
	}
	if len(still) == 0 {
		return nil, nil
	}
	return still, moved
}

// places leaves out what only a crash shows, and the arguments, which are not all reliable.
func places(g *dump.Goroutine) (frames []dump.Frame) {
	for _, f := range g.Stack {
		if f.Args = ""; f.Package() != "runtime" && !strings.Contains(f.Func, "wrap") {
			frames = append(frames, f)
		}
	}
	return frames
}

// overrules reports whether the dump has reports, all of them guesses, and the next dump shows a waiter of each to have moved.
func (n neighbours) overrules(e hang.Explanation) bool {
	doubted := slices.DeleteFunc(slices.Clone(e.Snapshot.Reports), func(r graph.Report) bool {
		return r.Kind == graph.Stall && len(r.Holders) > 0
	})
	return len(doubted) > 0 && !slices.ContainsFunc(doubted, func(r graph.Report) bool {
		return r.Kind != graph.Stall && !r.Likely || !slices.ContainsFunc(r.Waiters, func(g graph.Goroutine) bool { return n.moved[int64(g.ID)] })
	})
}
