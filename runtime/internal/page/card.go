package page

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Bounds on one card.
const (
	maxActors = 12
	maxHolds  = 6
)

// A card shows one report.
type card struct {
	ID      string
	Kind    graph.Kind
	Summary string
	Ring    *ring
	Columns []column
	Notes   []string
}

// A column is a list of actors within a card.
type column struct {
	Title  string
	Actors []actor
	// Omitted counts the actors that did not fit.
	Omitted int
}

// An actor is a goroutine, or one edge of a cycle, and what it did.
type actor struct {
	Name  string
	Steps []step
}

// A step is one line that opens into its stack.
type step struct {
	ID                string
	Verb, Lock, Aside string
	// Link leads from the lock to its neighbours.
	Link    string
	Waiting bool
	Stack   graph.Stack
}

func newCard(r graph.Report, within scope) card {
	c := card{Kind: r.Kind, Summary: r.Summary(), Notes: r.Notes}
	cast := cast{graph.Index(r.Locks), r}
	switch r.Kind {
	case graph.Deadlock:
		c.Ring = deadlockRing(r)
		c.Columns = []column{newColumn("", slices.Concat(r.Waiters, r.Holders), cast.goroutine)}
	case graph.Stall:
		c.Columns = []column{newColumn("In the way", r.Holders, cast.goroutine), newColumn("Waiting", r.Waiters, cast.goroutine)}
	case graph.Stuck:
		c.Columns = []column{newColumn("", slices.Concat(r.Waiters, r.Holders), cast.goroutine)}
		if r.Bystanders > 0 {
			c.Notes = append(slices.Clip(c.Notes), thousands(r.Bystanders)+" more stuck behind these")
		}
	case graph.Cycle, graph.Reread:
		c.Ring = cycleRing(r)
		c.Columns = []column{newColumn("", r.Edges, cast.edge)}
	}
	c.identify(within.child(r.Kind, cast.subject()))
	return c
}

func (c *card) identify(s scope) {
	c.ID = s.id
	for _, column := range c.Columns {
		for _, a := range column.Actors {
			s.identify(a.Steps)
		}
	}
}

func newColumn[T graph.Goroutine | graph.Edge](title string, all []T, describe func(T) actor) column {
	shown := head(all, maxActors)
	c := column{Title: title, Omitted: shown.Omitted}
	for _, each := range shown.Rows {
		c.Actors = append(c.Actors, describe(each))
	}
	return c
}

// A cast describes the actors of one report.
type cast struct {
	locks  graph.LockIndex
	report graph.Report
}

// subject returns the locks that the report is about, however its waiters come and go.
func (c cast) subject() (keys []string) {
	for _, g := range c.report.Waiters {
		keys = append(keys, lockKey(c.locks.Get(g.Wait.Lock)))
	}
	for _, e := range c.report.Edges {
		keys = append(keys, lockKey(c.locks.Get(e.From)))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c cast) goroutine(g graph.Goroutine) actor {
	a := actor{Name: g.String()}
	holds := head(c.wantedFirst(g.Holds), maxHolds)
	for _, h := range holds.Rows {
		a.Steps = append(a.Steps, c.hold(h))
	}
	if holds.Omitted > 0 {
		a.Steps = append(a.Steps, step{Verb: fmt.Sprintf("holds %s more", thousands(holds.Omitted))})
	}
	switch w := g.Wait; {
	case w != nil:
		l := c.locks.Get(w.Lock)
		a.Steps = append(a.Steps, step{Verb: waitVerb(l, *w), Lock: l.NameAt(w.Stack.Site()), Aside: duration(w.For), Waiting: true, Stack: w.Stack})
	case g.Exited:
		a.Steps = append(a.Steps, step{Verb: "has exited without releasing it", Waiting: true})
	case g.State != "":
		a.Steps = append(a.Steps, step{Verb: "is in", Lock: g.State, Waiting: true, Stack: g.Stack})
	}
	return a
}

// wantedFirst keeps the holds that explain the report from being cut off.
func (c cast) wantedFirst(holds []graph.Hold) []graph.Hold {
	if len(holds) <= maxHolds {
		return holds
	}
	var wanted, others []graph.Hold
	for _, h := range holds {
		wants := func(g graph.Goroutine) bool { return g.Wait != nil && g.Wait.Lock == h.Lock }
		if slices.ContainsFunc(c.report.Waiters, wants) || slices.ContainsFunc(c.report.Holders, wants) {
			wanted = append(wanted, h)
		} else {
			others = append(others, h)
		}
	}
	return append(wanted, others...)
}

func (c cast) hold(h graph.Hold) step {
	l, verb := c.locks.Get(h.Lock), "holds"
	if l.Kind == graph.Pool {
		verb = "holds a permit of"
	}
	return step{Verb: verb, Lock: l.String(), Aside: holdAside(h, c.report.Time), Stack: h.Stack}
}

func (c cast) edge(e graph.Edge) actor {
	to := c.locks.Get(e.To).String()
	return actor{Name: c.locks.Get(e.From).String() + ", then " + to, Steps: []step{
		c.hold(graph.Hold{Lock: e.From, Mode: e.FromMode, Stack: e.FromStack}),
		{Verb: "takes", Lock: to, Aside: forReading(e.ToMode), Waiting: true, Stack: e.ToStack},
	}}
}

// deadlockRing alternates each goroutine with the lock that it waits for.
func deadlockRing(r graph.Report) *ring {
	locks := graph.Index(r.Locks)
	var beads []bead
	for i, g := range r.Waiters {
		l, next := locks.Get(g.Wait.Lock), r.Waiters[(i+1)%len(r.Waiters)]
		beads = append(beads,
			bead{Name: g.String(), Detail: "waiting " + duration(g.Wait.For), Shape: goroutineBead,
				Arrow: arrow{Verb: waitVerb(l, *g.Wait), Site: g.Wait.Stack.Site().Short(), Dashed: true}},
			bead{Name: l.String(), Detail: kindOf(l), Shape: lockBead, Arrow: keptBy(*g.Wait, next)})
	}
	if r.Bystanders == 0 {
		return newRing(beads)
	}
	return newRing(beads, "+"+thousands(r.Bystanders), "stuck behind")
}

// keptBy returns the arrow from a lock to the goroutine that keeps it from a waiter.
func keptBy(w graph.Wait, next graph.Goroutine) arrow {
	h, holds := next.Holding(w.Lock)
	switch {
	case !holds, w.Mode == graph.Shared && h.Mode == graph.Shared:
		return arrow{Verb: "readers queue", Site: "behind this writer"}
	case h.Mode == graph.Shared:
		return arrow{Verb: "read-held by", Site: h.Stack.Site().Short()}
	}
	return arrow{Verb: "held by", Site: h.Stack.Site().Short()}
}

// cycleRing leads from each lock to the one that is taken under it.
func cycleRing(r graph.Report) *ring {
	locks := graph.Index(r.Locks)
	var beads []bead
	for _, e := range r.Edges {
		l, verb := locks.Get(e.From), "held while taking"
		if e.InOrder {
			verb = "InOrder with"
		}
		beads = append(beads, bead{Name: l.String(), Detail: kindOf(l), Shape: lockBead, Arrow: arrow{Verb: verb, Site: e.Site().Short()}})
	}
	return newRing(beads)
}
