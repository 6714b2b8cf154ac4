package lockhttp

import (
	"fmt"
	"hash/crc32"
	"os/exec"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxDrawn is the largest order graph that the page asks Graphviz to draw.
const maxDrawn = 300

// order is the page's section on the order graph.
type order struct {
	Cycles     list[card]
	CycleCount int
	// Incomplete says that the search for cycles gave up.
	Incomplete bool
	Nestings   list[nestingRow]
	// Picture is the address of the whole graph as drawn by Graphviz. If it is
	// empty, Command draws it elsewhere.
	Picture, Command string
	TooLarge         bool
}

type nestingRow struct {
	From, To step
	OnCycle  bool
	// Pairs counts the pairs of instances that the row stands for.
	Pairs int
}

func newOrder(s graph.Snapshot, q query) order {
	cycles, complete := s.Cycles()
	nestings := s.Nestings(cycles)
	o := order{Cycles: cards(cycles), CycleCount: len(cycles), Incomplete: !complete, Command: q.drawCommand(), TooLarge: len(nestings) > maxDrawn}
	shown, locks := head(nestings, maxRows), s.Index()
	o.Nestings.Omitted = shown.Omitted
	for _, n := range shown.Rows {
		o.Nestings.Rows = append(o.Nestings.Rows, newNestingRow(n, locks))
	}
	if _, err := exec.LookPath("dot"); err == nil && !o.TooLarge {
		// The fragment changes with the graph, and only then does a refresh draw it anew.
		o.Picture = q.link("format=svg&graph=order") + "#" + fingerprint(nestings)
	}
	return o
}

func newNestingRow(n graph.Nesting, locks graph.LockIndex) nestingRow {
	row := nestingRow{
		From:    step{Lock: locks.Get(n.From).String(), Aside: forReading(n.FromMode), Stack: n.FromStack},
		To:      step{Lock: locks.Get(n.To).String(), Aside: forReading(n.ToMode), Stack: n.ToStack},
		OnCycle: n.OnCycle, Pairs: n.More + 1,
	}
	if n.InOrder {
		row.To.Verb = "InOrder"
	}
	return row
}

func fingerprint(nestings []graph.Nesting) string {
	var text []byte
	for _, n := range nestings {
		text = fmt.Appendln(text, n.From, n.To, n.OnCycle)
	}
	return fmt.Sprintf("v%x", crc32.ChecksumIEEE(text))
}
