package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Bounds on the heading.
const (
	maxSummaries = 10
	wrapAt       = 90
)

// drawVerdict heads the picture with the verdict, its reports, and what the snapshot lacks.
func drawVerdict(g *digraph, v graph.Verdict, notes []string) {
	lines := []string{string(v.Health()) + ": " + v.Summary()}
	reports := slices.Concat(v.Deadlocks, v.Stalls)
	for i, r := range reports {
		if i == maxSummaries {
			lines = append(lines, fmt.Sprintf("and %d more", len(reports)-i))
			break
		}
		lines = append(append(lines, string(r.Kind)+": "+r.Summary()), r.Notes...)
	}
	colour := ink
	if len(v.Deadlocks) > 0 {
		colour = alarm.line
	} else if v.Health() != graph.Quiet {
		colour = warning.line
	}
	g.set("label", label(wrap(append(lines, notes...))...), "labelloc", "t", "fontname", font, "fontsize", "13", "fontcolor", colour)
}

// wrap breaks sentences at spaces, so that label does not cut them.
func wrap(sentences []string) (lines []string) {
	for _, sentence := range sentences {
		line := ""
		for word := range strings.SplitSeq(sentence, " ") {
			if line != "" && len(line)+len(word) > wrapAt {
				lines, line = append(lines, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		lines = append(lines, line)
	}
	return lines
}
