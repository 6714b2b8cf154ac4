package page

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestBeadsNeverOverlapOrLeaveTheView(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func() string { return strings.Repeat([]string{"w", "炉"}[random.IntN(2)], random.IntN(40)) }
	for range 200 {
		beads := make([]bead, 1+random.IntN(14))
		for i := range beads {
			beads[i] = bead{Name: text(), Arrow: arrow{Verb: "waits for", Site: text()}}
		}
		r := newRing(beads, "+10,000", "stuck behind")
		for i, b := range r.Beads {
			if r.View.union(b.Box) != r.View || !r.View.contains(b.Arrow.Label) {
				t.Fatalf("bead %d of %+v leaves the view", i, r)
			}
			for _, other := range r.Beads[:i] {
				if b.Box.overlaps(other.Box) || b.Box.contains(other.Arrow.Label) {
					t.Fatalf("bead %d of %+v covers something", i, r)
				}
			}
		}
	}
}
