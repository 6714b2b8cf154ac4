package hang

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A party is the actors that have one shape.
type party struct {
	*stacks.Shape
	actors []*actor
	wanted bool // one of them holds a lock that is waited for

	// These are set once its wait has been looked into.
	seen, moves, led bool
	waits            []*await
}

// An await is the wait of some actors of a party for anything but a lock.
type await struct {
	*party
	waiters []*actor
	// instance is the address of the struct that has what they wait for, if that is known.
	instance uint64
	// own says that the helpers are the waiter's own workers, all of whom it needs.
	own     bool
	helpers []helper
	// open says that it can end for all we know, and stuck that it cannot.
	open, stuck bool
	// quiet says that it is no fault if it is stuck.
	quiet bool
	// parked lists the helpers that a report on it names, though they are not its cause.
	parked []helper
	// itself is where the waiter would give the signal, after its wait.
	itself graph.Frame
}

// A helper is some actors who could end one case of a wait.
type helper struct {
	*party
	stacks.Route
	actors []*actor
	of     *stacks.Case
}

// An inquiry finds the waits that nobody can end. It starts at those that matter,
// and goes on to a goroutine's wait only if that goroutine would have to help.
type inquiry struct {
	*scene
	dump    *dump.Dump
	parties []*party
	awaits  []*await
	queue   []*party
}

func newInquiry(s *scene, d *dump.Dump) *inquiry {
	q := &inquiry{scene: s, dump: d}
	byShape := map[*stacks.Shape]*party{}
	for _, a := range s.actors {
		if byShape[a.Shape] == nil {
			byShape[a.Shape] = &party{Shape: a.Shape, moves: a.wait == nil && a.Await == nil}
			q.parties = append(q.parties, byShape[a.Shape])
		}
		a.party = byShape[a.Shape]
		a.party.moves = a.party.moves || a.surveyed.Timer
		a.party.actors, a.party.wanted = append(a.party.actors, a), a.party.wanted || slices.ContainsFunc(a.holds, func(h *claim) bool { return len(h.of.waits) > 0 })
	}
	for _, p := range q.parties {
		if p.Await != nil && !q.proved(p) && (len(p.Await.Cases()) == 0 && !p.Await.Nil && !p.Await.Forever || slices.ContainsFunc(p.Await.Cases(), (*stacks.Case).Timed)) {
			p.moves = true
		}
	}
	return q
}

// proved reports whether the runtime has shown that the party never moves again.
func (q *inquiry) proved(p *party) bool {
	return q.dump.Asleep() || p.actors[0].Leaked || p.Await != nil && (p.Await.Nil || p.Await.Forever)
}

// matters reports whether it would be a fault if the party's wait never ended.
func (q *inquiry) matters(p *party) bool {
	a := p.actors[0]
	switch {
	case p.wanted, a.Leaked && !p.Await.Framework():
		return true
	case q.dump.Asleep() && a.ID == 1 && !p.Await.Forever:
		return !slices.ContainsFunc(q.parties, func(p *party) bool { return p.Test })
	case p.Await.Nil && len(p.Await.Cases()) == 0: // without source, a receive may be a wait for context.Background
		return p.Test || p.Activity == "chan send"
	}
	return !p.Await.Idle()
}

func (q *inquiry) run() {
	for _, p := range q.parties {
		if p.Await != nil && !p.moves && q.matters(p) {
			q.visit(p)
		}
	}
	for ; len(q.queue) > 0; q.queue = q.queue[1:] {
		p := q.queue[0]
		p.waits = q.waitsOf(p, false)
		p.moves = !slices.ContainsFunc(p.waits, func(w *await) bool { return !w.open })
		for _, w := range p.waits {
			if !w.open {
				q.awaits = append(q.awaits, w)
				for _, h := range w.helpers {
					q.visit(h.party)
				}
			}
		}
	}
}

func (q *inquiry) visit(p *party) {
	if !p.seen && p.Await != nil && !p.moves {
		p.seen, q.queue = true, append(q.queue, p)
	}
}

// maxInstances bounds the instances for which one party's wait is judged apart.
const maxInstances = 64

// waitsOf finds who could end a party's wait, for each instance that the dump tells apart.
// Unless all helpers are asked for, it stops at one who can move.
func (q *inquiry) waitsOf(p *party, all bool) (waits []*await) {
	cases := p.Await.Cases()
	open := !q.proved(p) && (len(cases) == 0 || q.dump.Partial() || slices.ContainsFunc(cases, func(c *stacks.Case) bool { return !c.Closed() }))
	byInstance := map[uint64]*await{}
	for _, a := range p.actors {
		var instance uint64
		if len(cases) == 1 && len(byInstance) < maxInstances {
			instance = cases[0].Instance(a.Inferred)
		}
		if byInstance[instance] == nil {
			byInstance[instance] = &await{party: p, instance: instance, open: open}
			waits = append(waits, byInstance[instance])
		}
		byInstance[instance].waiters = append(byInstance[instance].waiters, a)
	}
	group := len(cases) == 1 && cases[0].Kind == graph.WaitGroup
	var split []*await
	for _, w := range waits {
		if q.findHelpers(w, all || group); group {
			split = append(split, w.splitByWorkers()...)
		} else {
			split = append(split, w)
		}
	}
	return split
}

func (q *inquiry) findHelpers(w *await, all bool) {
	for _, c := range w.Await.Cases() {
		for _, other := range q.parties {
			if w.Await.Nil || w.open && !all {
				return
			}
			route, ok := other.Signals(c)
			if !ok || other.moves && q.proved(w.party) {
				continue
			}
			h := helper{other, route, other.actors, c}
			if w.instance != 0 {
				h.actors = slices.DeleteFunc(slices.Clone(h.actors), func(a *actor) bool { return cmp.Or(route.Instance(a.Inferred), w.instance) != w.instance })
			}
			if len(h.actors) > 0 {
				h.actors = suspectsFirst(h.actors)
				w.helpers, w.open = append(w.helpers, h), w.open || other.moves
			}
		}
	}
}

// splitByWorkers gives each waiter for a WaitGroup a wait of its own, if some workers are known to be
// its own: they have its address, it started them, or they want a lock that it holds. Other workers may be another group's.
func (w *await) splitByWorkers() (waits []*await) {
	workers := map[*actor][]helper{}
	byID := map[int64]*actor{}
	for _, a := range w.waiters {
		byID[a.ID] = a
	}
	delete(byID, 0)
	for _, h := range w.helpers {
		for _, worker := range h.actors {
			var owner *actor
			if h.of.Local() || h.Await == nil || !h.Await.Idle() { // an idle child may belong to another group of the same field
				owner = byID[worker.Parent]
			}
			if worker.wait != nil && len(worker.wait.of.holds) == 1 && worker.wait.of.holds[0].actor.party == w.party {
				owner = worker.wait.of.holds[0].actor
			}
			if owner == nil && w.instance != 0 && h.Instance(worker.Inferred) == w.instance {
				owner = w.waiters[0]
			}
			if h.Owes && owner != nil && owner != worker {
				workers[owner] = append(workers[owner], helper{h.party, h.Route, []*actor{worker}, h.of})
			}
		}
	}
	w.waiters = slices.DeleteFunc(slices.Clone(w.waiters), func(a *actor) bool {
		if workers[a] != nil {
			waits = append(waits, &await{party: w.party, waiters: []*actor{a}, own: true, helpers: workers[a]})
		}
		return workers[a] != nil
	})
	if len(w.waiters) > 0 {
		waits = append(waits, w)
	}
	return waits
}

// settle marks the waits, and the actors, that are stuck when the locks are taken into account.
func (q *inquiry) settle(r *stacks.Reading) {
	if len(q.awaits) == 0 {
		return
	}
	trial := newBuilder(r, q.scene, q.dump)
	for _, w := range q.awaits {
		trial.addAwait(w, w.helpers)
	}
	for _, report := range trial.snapshot.Hangs() {
		for _, id := range report.Stuck {
			trial.byID[id].stuck = true
		}
	}
	for _, w := range q.awaits {
		w.stuck = w.waiters[0].stuck
		w.quiet = w.stuck && !q.matters(w.party)
		w.helpers = slices.DeleteFunc(w.helpers, func(h helper) bool { return w.stuck && !h.actors[0].stuck })
		for _, a := range w.waiters {
			a.await = w
		}
	}
	for hushed := true; hushed; {
		hushed = false
		for _, w := range q.awaits {
			if w.stuck && !w.quiet && w.outlastsIdlers() {
				w.quiet, hushed = true, true
			}
		}
	}
}

// outlastsIdlers reports whether the wait is only for the end of goroutines that are idle, which nobody has asked to stop.
func (w *await) outlastsIdlers() bool {
	insists := w.Test || w.Serves || w.wanted || w.waiters[0].Leaked || w.Await.Asked() || slices.ContainsFunc(w.Await.Cases(), func(c *stacks.Case) bool { return c.Sends() || c.Kind == graph.Pool })
	others := slices.DeleteFunc(slices.Clone(w.helpers), func(h helper) bool { return h.party == w.party })
	return !insists && len(others) > 0 && !slices.ContainsFunc(others, func(h helper) bool { return !h.quiet() })
}

func (h helper) quiet() bool { return h.actors[0].await != nil && h.actors[0].await.quiet }

// nearby is how many calls may lie between a helper and its signal, for it to be named as the cause of a wait.
const nearby = 3

// causes returns the helpers that a stuck wait is really for. If there are none, it is a root cause itself.
func (w *await) causes() (causes []helper) {
	slices.SortStableFunc(w.helpers, func(a, b helper) int { return cmp.Compare(a.Calls, b.Calls) })
	for _, h := range w.helpers {
		switch {
		case h.Framework || len(h.Stack) == 0:
		case h.party == w.party && !h.Holds:
			if h.Calls <= nearby {
				w.itself = h.Stack[len(h.Stack)-1]
			}
		case h.quiet() || h.Calls > nearby && h.actors[0].wait == nil:
			w.parked = append(w.parked, h)
		case len(causes) == 0 || h.Calls == causes[0].Calls || h.Holds || w.own:
			causes = append(causes, h)
		}
	}
	return causes
}

// Bounds on a lead.
const (
	maxLeadDepth = 8
	maxLeadWidth = 2
)

// lead adds the chain from a wait that is not stuck to those who are nearest to ending it.
func (q *inquiry) lead(b *builder, p *party, depth int) {
	if p.Await == nil || depth == maxLeadDepth || len(p.Await.Cases()) == 0 || p.led {
		return
	}
	p.led = true
	for _, w := range q.waitsOf(p, true) {
		if a := w.waiters[0]; a.stuck && !a.await.quiet {
			continue
		}
		nearest := w.nearest()
		w.open = true
		b.addAwait(w, nearest)
		for _, h := range nearest {
			q.lead(b, h.party, depth+1)
		}
	}
}

// nearest returns the holders of a pool, or else the few helpers that are fewest calls from a signal. A goroutine
// that is idle or another test's counts as further off, and one that is akin to the waiter as nearer.
func (w *await) nearest() []helper {
	waiter := w.waiters[0]
	helpers := slices.DeleteFunc(w.helpers, func(h helper) bool { return h.Framework || len(h.Stack) == 0 || h.party == w.party && !h.Holds })
	distance := func(h helper) int {
		kin := slices.ContainsFunc(h.actors, waiter.akin)
		stranger := waiter.suspect && !slices.ContainsFunc(h.actors, func(a *actor) bool { return a.suspect || a.surveyed.Test == "" })
		return 2*h.Calls + 5*count(h.Await != nil && h.Await.Idle()) + count(!kin) + 6*count(stranger)
	}
	slices.SortStableFunc(helpers, func(a, b helper) int { return cmp.Compare(distance(a), distance(b)) })
	for i, h := range helpers {
		if !h.Holds && (!w.own || i > 2*maxLeadWidth) && (i >= maxLeadWidth || distance(h) > distance(helpers[0])+5) {
			return helpers[:i]
		}
	}
	return helpers
}

// akin reports whether one has started the other, or the two wait on one object.
func (a *actor) akin(b *actor) bool {
	return b.Parent == a.ID || b.ID == a.Parent || slices.ContainsFunc(a.surveyed.Objects, func(o uint64) bool { return slices.Contains(b.surveyed.Objects, o) })
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
