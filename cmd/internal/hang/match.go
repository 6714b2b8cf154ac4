package hang

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A matcher finds holders, by class, for the locks that addresses left open.
//
// It looks for the least alarming story that fits. Starting from the actors
// that wait for no lock, it gives every open lock a holder that can move, if
// there is one, which frees its waiters in turn. Only what is left is matched
// among the stuck, and only that can close a ring. Each actor is freed once, so
// the cost is about linear.
type matcher struct {
	*scene
	// doubtful says that a lock's true holder, or its having none, might not show in the dump.
	doubtful bool
	leaks    func(name string) []stacks.Finding

	open  map[stacks.Class]*pool
	queue []*actor // freed, with their holds not yet looked at
}

// A pool is instances of one class, those that could be any apart from the rest.
type pool struct {
	anonymous, identified []*instance
}

// poolsOf sorts the instances that satisfy keep by class.
func poolsOf(instances []*instance, keep func(*instance) bool) map[stacks.Class]*pool {
	pools := map[stacks.Class]*pool{}
	for _, in := range instances {
		if in.merged || in.Class() == (stacks.Class{}) || !keep(in) {
			continue
		}
		p := pools[in.Class()]
		if p == nil {
			p = new(pool)
			pools[in.Class()] = p
		}
		if in.anonymous() {
			p.anonymous = append(p.anonymous, in)
		} else {
			p.identified = append(p.identified, in)
		}
	}
	return pools
}

// match runs twice. A goroutine that has waited for minutes is not behind one
// that is running, as long as another that has been blocked for minutes fits.
func (m *matcher) match() {
	m.attachWriters()
	// A woken waiter accounts for its own lock, which leaves the holders without an address for others.
	for _, in := range m.instances {
		if in.only != nil && in.only.Addr != 0 && in.only.open() && in.holds[0].actor.Passing != nil && in.only.waits[0].actor.Waited == 0 {
			in.absorb(in.only)
		}
	}
	// Where one free holder could have any of several locks, it has the one that frees the most holders.
	open := slices.DeleteFunc(slices.Clone(m.instances), func(in *instance) bool { return !in.open() })
	gains := map[*instance]int{}
	for _, in := range open {
		for _, w := range in.waits {
			gains[in] += count(len(w.actor.holds) > 0) + len(m.actors)*count(w.actor.nests())
		}
	}
	slices.SortStableFunc(open, func(a, b *instance) int { return gains[b] - gains[a] })
	m.open = poolsOf(open, (*instance).open)
	longBlocked := func(a *actor) bool { return a.Waited > 0 }
	m.freeFrom(longBlocked)
	m.guess(longBlocked, true)
	anyone := func(*actor) bool { return true }
	m.freeFrom(anyone)
	m.guess(anyone, m.doubtful)
	m.groupUnheld()
}

// attachWriters finds the writer for each lock at which a reader is blocked
// while only readers are inside. There must be one, or the reader would enter.
func (m *matcher) attachWriters() {
	writers := poolsOf(m.instances, func(in *instance) bool {
		return slices.ContainsFunc(in.waits, exclusive) && !slices.ContainsFunc(in.holds, exclusive)
	})
	for _, in := range m.instances {
		p := writers[in.Class()]
		if p == nil || in.merged || len(in.holds) == 0 || len(in.waits) == 0 || slices.ContainsFunc(slices.Concat(in.holds, in.waits), exclusive) {
			continue
		}
		sole := len(p.anonymous)+len(p.identified) == 1
		writer := p.pick(in, func(w *instance) bool { return !w.merged })
		if writer != nil && sole && !m.doubtful {
			in.take(writer)
		} else if writer != nil {
			in.absorb(writer)
		}
	}
}

// tidy drops those that have gained an identity or been merged, as they come to the front.
func (p *pool) tidy() {
	for len(p.anonymous) > 0 && (p.anonymous[0].merged || !p.anonymous[0].anonymous()) {
		p.identified, p.anonymous = append(p.identified, p.anonymous[0]), p.anonymous[1:]
	}
	for len(p.identified) > 0 && p.identified[0].merged {
		p.identified = p.identified[1:]
	}
}

// pick returns an instance that could be in, and that fits.
func (p *pool) pick(in *instance, fits func(*instance) bool) *instance {
	p.tidy()
	matches := func(c *instance) bool { return !c.merged && in.couldBe(c) && c.couldBe(in) && fits(c) }
	if in.Addr == 0 {
		if i := slices.IndexFunc(p.identified, matches); i >= 0 {
			return p.identified[i]
		}
	}
	if i := slices.IndexFunc(p.anonymous, matches); i >= 0 {
		return p.anonymous[i]
	}
	return nil
}

// freeFrom frees the chosen actors that wait for no lock, and all who are behind them.
func (m *matcher) freeFrom(chosen func(*actor) bool) {
	for _, a := range m.actors {
		if a.wait == nil && chosen(a) {
			m.free(a)
		}
	}
	for ; len(m.queue) > 0; m.queue = m.queue[1:] {
		for _, h := range m.queue[0].holds {
			if h.of.busy--; h.of.busy == 0 {
				m.release(h.of)
			}
			if h.Several {
				m.spread(h)
			}
		}
	}
}

// spread makes a free actor, which took locks in a loop, the holder of every open lock of their class.
func (m *matcher) spread(h *claim) {
	p := m.open[h.Lock.Class()]
	if p == nil {
		return
	}
	settled := func(in *instance) bool {
		if in.open() && in.Resembles(h.Lock) && h.of.blocks(in) {
			in.addHold(&claim{Claim: h.Claim, actor: h.actor, likely: true, unproven: h.unproven})
			in.busy, in.byClass = 0, true
			for _, w := range in.waits {
				m.free(w.actor)
			}
		}
		return !in.open()
	}
	p.anonymous, p.identified = slices.DeleteFunc(p.anonymous, settled), slices.DeleteFunc(p.identified, settled)
}

func (m *matcher) free(a *actor) {
	if !a.free {
		a.free, m.queue = true, append(m.queue, a)
	}
}

// release frees the waiters of an instance whose holders can all move, with
// those of every open lock that could be the same.
func (m *matcher) release(in *instance) {
	if in.only != nil && !in.only.anonymous() && in.only.open() {
		in.absorb(in.only)
	}
	p := m.open[in.Class()]
	for p != nil {
		open := p.pick(in, func(c *instance) bool { return c.open() && in.blocks(c) })
		if open == nil {
			break
		}
		in.absorb(open)
	}
	for _, w := range in.waits {
		m.free(w.actor)
	}
}

// guess gives the open locks that the chosen actors wait for a holder among the chosen that are stuck.
func (m *matcher) guess(chosen func(*actor) bool, doubtful bool) {
	held := poolsOf(m.instances, func(in *instance) bool {
		return in.busy > 0 && slices.ContainsFunc(in.holds, func(h *claim) bool { return !h.actor.free && chosen(h.actor) })
	})
	lively := map[stacks.Class]bool{} // its locks are changing hands, so one may just now have no holder
	for _, a := range m.actors {
		for _, h := range a.holds {
			lively[h.of.Class()] = lively[h.of.Class()] || a.Running() && chosen(a)
		}
	}
	for _, a := range m.actors {
		if a.wait == nil || !a.wait.of.open() || !chosen(a) || held[a.wait.of.Class()] == nil {
			continue
		}
		open := a.wait.of
		if a.nests() && (doubtful || lively[open.Class()] || len(m.leaks(open.Name)) > 0) && len(a.Findings()) == 0 {
			continue
		}
		if in := held[open.Class()].holderFor(a); in != nil {
			in.absorb(open)
		}
	}
}

// nests reports whether the actor holds a lock of the class that it waits for.
// Correct code does that all the time, with parent and child or with two accounts.
func (a *actor) nests() bool {
	return slices.ContainsFunc(a.holds, func(h *claim) bool { return h.of.Resembles(a.wait.of.Lock) })
}

// holderFor picks the held instance that the actor most likely waits for: its
// own if the analyzer says that its code takes a lock twice, else another's.
func (p *pool) holderFor(a *actor) *instance {
	open := a.wait.of
	own := slices.ContainsFunc(a.Findings(), func(f stacks.Finding) bool { return f.Check == analyzer.Relock || f.Check == analyzer.Reread })
	credible := func(in *instance) bool { return in.blocks(open) && (in.only == nil || len(a.Findings()) > 0) }
	mine := slices.IndexFunc(a.holds, func(h *claim) bool { return open.couldBe(h.of) && credible(h.of) })
	if mine >= 0 && own {
		return a.holds[mine].of
	}
	// Its own goes last, so that goroutines that are alike form one ring, in the order of the dump.
	if p.tidy(); len(p.anonymous) > 0 && p.anonymous[0].heldBy(a) {
		p.anonymous = append(p.anonymous[1:], p.anonymous[0])
	}
	if in := p.pick(open, func(in *instance) bool { return !in.heldBy(a) && credible(in) }); in != nil || mine < 0 {
		return in
	}
	return a.holds[mine].of
}

// groupUnheld merges the waiters that cannot be told apart and have no holder:
// by class, or without one by call site.
func (m *matcher) groupUnheld() {
	type key struct {
		class stacks.Class
		site  graph.Frame
	}
	groups := map[key]*instance{}
	for _, anonymous := range []bool{false, true} {
		for _, in := range m.instances {
			if !in.open() || in.anonymous() != anonymous {
				continue
			}
			k := key{class: in.Class()}
			if in.Class() == (stacks.Class{}) {
				k.site = in.waits[0].Stack.Site()
			}
			if group := groups[k]; group == nil {
				groups[k] = in
			} else if anonymous {
				group.absorb(in)
			}
		}
	}
}
