package graph_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// everyReport returns one report of each shape.
func everyReport() []graph.Report {
	sending := func(g *graph.Goroutine) { g.State, g.Stack = "chan send", append(at(50), at(60)...) }
	exited := func(g *graph.Goroutine) { g.Exited = true }
	crowd := func(g *graph.Goroutine) { g.More = 4211 }
	likely := func(g *graph.Goroutine) { g.Holds[0].Likely = true }
	long := since(31400 * time.Millisecond)
	cycles, _ := graph.Snapshot{Locks: workshop, Edges: []graph.Edge{edge(fire, water), inOrder(edge(water, fire))}}.Cycles()
	reports := slices.Concat(
		scene(who(holds(fire), wants(water)), who(holds(water), likely, wants(fire)), who(wants(fire), crowd)).Deadlocks(),
		scene(who(holds(clay), wants(clay))).Deadlocks(),
		scene(who(reads(shelf), wants(shelf))).Deadlocks(),
		scene(who(reads(shelf), peeks(shelf)), who(wants(shelf))).Deadlocks(),
		scene(who(holds(oven), wants(oven)), who(holds(oven), wants(oven))).Deadlocks(),
		scene(who(holds(fire), wants(bell)), who(holds(bell), wants(fire))).Deadlocks(),
		scene(who(wants(fire), long), who(holds(fire), wants(water)), who(holds(water), sending)).Stalls(time.Second),
		scene(who(peeks(shelf), long), who(wants(shelf)), who(reads(shelf), exited)).Stalls(time.Second),
		scene(who(wants(fire), long)).Stalls(time.Second),
		scene(who(wants(oven), long), who(holds(oven)), who(holds(oven))).Stalls(time.Second),
		cycles,
	)
	refusing := scene(who(holds(fire), func(g *graph.Goroutine) { g.Holds[0].AtLeast = 40500 * time.Millisecond }))
	refusing.Refused = []graph.Goroutine{{ID: 9, More: 70, Wait: &graph.Wait{Lock: fire, Stack: at(21), For: 40 * time.Second, GaveUp: true}}}
	reports = append(reports, refusing.Verdict().Stalls...)
	asleep := scene(who(holds(fire), holds(bell), sending))
	reports = append(reports, graph.Report{Kind: graph.Deadlock, Locks: workshop, Holders: asleep.Goroutines})
	withdrawn := reports[1]
	withdrawn.Withdrawn, withdrawn.Notes = true, []string{"the wait has ended"}
	return append(reports, withdrawn, graph.Report{
		Kind: graph.Reread, Locks: workshop[3:4], Edges: []graph.Edge{reading(edge(shelf, shelf))},
		Writers: []graph.Hold{{Lock: shelf, Stack: at(70)}},
	})
}

func TestReportText(t *testing.T) {
	var texts []string
	for _, r := range everyReport() {
		texts = append(texts, r.String()+"\n")
	}
	golden(t, "reports.txt", strings.Join(texts, "\n"))
}

func TestNamesCannotBreakOutOfAReport(t *testing.T) {
	shape := regexp.MustCompile(`^lockgraph: [a-z ]+: [^\n\x1b]+(\n    [^\n\x1b]+)+$`)
	for _, r := range everyReport() {
		r.Locks = slices.Clone(r.Locks)
		for i := range r.Locks {
			r.Locks[i].Name = "a\nlockgraph: deadlock: forged\x1b[2J"
		}
		if text := r.String(); !shape.MatchString(text) {
			t.Errorf("not one heading over indented lines:\n%s", text)
		}
	}
}

func TestLongStacksAndManyHoldsAreCut(t *testing.T) {
	var deeds []deed
	for id := range graph.LockID(1000) {
		deeds = append(deeds, holds(100+id))
	}
	s := scene(append(deeds, holds(fire), wants(fire)))
	s.Goroutines[0].Wait.Stack = slices.Repeat(at(1), 100)
	text := s.Deadlocks()[0].String()
	for _, want := range []string{"holds fire, taken", "holds 1,000 more locks", "and 84 more calls"} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
}

func TestGroupKeepsTheLongestWait(t *testing.T) {
	s := scene(who(wants(fire), since(1)), who(wants(water), since(2)), who(wants(fire), since(3)), who(wants(fire), since(2)))
	groups := graph.Group(s.Goroutines)
	if len(groups) != 2 || groups[0].String() != "goroutine 3 and 2 more like it" || graph.Count(groups) != 4 {
		t.Errorf("got %v", groups)
	}
}
