package page

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Bounds on a label in a ring, in characters.
const (
	maxColumns = 26
	// leadIn is how much it shows before the place where it differs from another.
	leadIn = 6
)

// shorten replaces texts by labels. Texts that differ get labels that do.
func shorten(texts []*string) {
	var all [][]rune
	for _, text := range texts {
		all = append(all, []rune(graph.Printable(*text)))
	}
	owners := map[string]string{}
	for i, text := range texts {
		label := labelAmong(all[i], all)
		if owner, taken := owners[label]; taken && owner != *text {
			label += fmt.Sprintf(" (%d)", slices.IndexFunc(all, func(other []rune) bool { return slices.Equal(other, all[i]) }))
		} else {
			owners[label] = *text
		}
		*text = label
	}
}

// labelAmong cuts the middle out of a long text, since its ends usually tell names and
// lines apart. Where they do not, it starts just before the difference.
func labelAmong(text []rune, all [][]rune) string {
	label, start := clip(text), 0
	for _, other := range all {
		if clip(other) != label || slices.Equal(other, text) {
			continue
		}
		common := 0
		for common < min(len(text), len(other)) && text[common] == other[common] {
			common++
		}
		start = max(start, common-leadIn)
	}
	if start == 0 {
		return label
	}
	return clip(append([]rune("…"), text[start:]...))
}

func clip(text []rune) string {
	if len(text) <= maxColumns {
		return string(text)
	}
	return string(text[:maxColumns/2-1]) + "…" + string(text[len(text)-maxColumns/2:])
}
