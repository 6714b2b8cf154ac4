package waits

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// This file has the waits on channels, from which every peer must depart.

// abandoned finds a wait whose peers can all leave first, on one of the channels that it can be on.
func (f *finder) abandoned(w *wait) []record.Miss {
	if len(w.cases) > 1 {
		if !w.complete || slices.ContainsFunc(w.cases, func(a *signals.Act) bool { return a.Verb == signals.Send }) {
			return nil
		}
		return f.report(w, f.abandon(w))
	}
	var best *departure
	for _, a := range w.Each() {
		if f.Complete(a) && !fromOutside(f.Objects(a)[0]) {
			best = better(best, f.abandon(&wait{Act: a, cases: []*signals.Act{a}, signals: f.Answers(a)}))
		}
	}
	return f.report(w, best)
}

func (f *finder) abandon(w *wait) *departure {
	awaited := w
	if w.Verb == signals.Receive && (w.Comm.Ranges || f.repeats(w.Op, w.Act) && f.owner(w.Act) != w.Func) {
		// Unless it is meant to be closed, the channel is an idle worker's.
		awaited = &wait{Act: w.Act, cases: w.cases, signals: slices.DeleteFunc(slices.Clone(w.signals), func(a *signals.Act) bool { return a.Verb != signals.Close })}
	}
	return f.allDepart(awaited, f.room(w.Act))
}

// queued finds a wait for the reply to a request, which can stay in a buffer because the server has left.
func (f *finder) queued(w *wait) []record.Miss {
	if !w.complete || !w.single(signals.Receive) || !f.requests(w) {
		return nil
	}
	request := f.Act(f.request(w))
	queue := &wait{Act: request, cases: []*signals.Act{request}, signals: f.Answers(request)}
	servers, repliers := f.signalRoutes(queue), f.signalRoutes(w)
	if !f.Complete(request) || f.room(request) == 0 || repliers == nil || slices.ContainsFunc(repliers, func(r route) bool { return !slices.ContainsFunc(servers, r.with) }) {
		return nil
	}
	return f.report(w, f.allDepart(queue, 0))
}

// allDepart returns one peer's departure, if for some goroutine that waits all can depart. A send has that much room.
func (f *finder) allDepart(w *wait, room int) (best *departure) {
	routes := f.signalRoutes(w)
	if routes == nil || w.Verb == signals.Send && room == unknownRoom {
		return nil
	}
	for _, waiter := range f.routesTo(w.Act) {
		m := meeting{finder: f, wait: w, waiter: waiter}
		if w.Verb == signals.Send {
			m.room, m.sends = room, f.sends(w)
		}
		if !f.dead(waiter.top()) {
			best = better(best, m.allDepart(routes))
		}
	}
	return best
}

// A meeting is one goroutine's wait for its peers.
type meeting struct {
	*finder
	wait   *wait
	waiter route
	room   int
	sends  count
}

// A count says how many values can be sent on one channel.
type count struct {
	goroutines int
	looped     bool // one of them sends again and again
}

const many = 1 << 20

func (c count) exceeds(n int) bool { return c.looped || c.goroutines > n }

// sends counts the goroutines that can send to the channel of w, without a way out.
func (f *finder) sends(w *wait) (c count) {
	var started []*alias.Op
	sends := f.Peers(w.Act, signals.Send)
	if f.exceeds(bound.Routes, len(sends), w.Func) {
		return count{goroutines: 1} // unknown, and so no more than this one
	}
	for _, send := range sends {
		for _, r := range f.routesTo(send) {
			if send.Case() && send.Op != w.Op || slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return op.Callee.Type == ident.TypeID{Pkg: "sync", Name: "Once"} }) {
				continue
			}
			c.looped = c.looped || slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return f.repeats(op, w.Act) })
			if r.start != nil && f.repeats(r.start, w.Act) {
				c.goroutines = many
			} else if r.start != nil && !slices.ContainsFunc(started, func(op *alias.Op) bool {
				return op == r.start || op.Func != r.start.Func || !op.Precedes(r.start) && !r.start.Precedes(op)
			}) {
				started = append(started, r.start)
			}
		}
	}
	c.goroutines = max(c.goroutines, len(started), 1)
	return c
}

func (m *meeting) allDepart(routes []route) (first *departure) {
	var assumes assume.Set
	for i, r := range routes {
		if slices.ContainsFunc(routes[:i], r.with) {
			continue
		}
		var best *departure
		for _, same := range routes[i:] {
			for level := 0; same.with(r) && level < len(same.ops); level++ {
				best = better(best, m.depart(same, level))
			}
		}
		if best == nil {
			return nil
		}
		first, assumes = cmp.Or(first, best), assumes|best.assumes
	}
	first.assumes = assumes
	return first
}

// local reports whether the waiter belongs to the one call that has made the channel.
func (m *meeting) local() bool {
	made, kept := m.Made(m.wait.Act), func(a *signals.Act) bool { return a.Comm != nil && a.Comm.Field }
	return m.waiter.owned ||
		made != nil && m.waiter.start != nil && m.waiter.start.Func == made.Func && !kept(m.wait.Act) && !slices.ContainsFunc(m.wait.signals, kept)
}

// depart returns how one function on a peer's route can leave the waiter behind, or nil.
func (m *meeting) depart(r route, level int) *departure {
	via := r.ops[level]
	if r.with(m.waiter) || m.waiter.through(r.top()) || !m.final(r) {
		return nil
	}
	if r.carried() || m.foreign(r) { // the channel has come with a request, which may never have been taken
		return nil
	}
	if r.last().Kind == outline.Send && m.finder.room(m.wait.Act) > 0 && !m.local() && m.loops(r) {
		return nil // the buffer may have what the waiter comes for
	}
	if m.wait.Verb == signals.Send && slices.ContainsFunc(m.Peers(m.wait.Act, signals.Close), func(a *signals.Act) bool { return a.Func == r.last().Func }) {
		return nil // the sender panics
	}
	d := duty{wait: m.wait, route: r, level: level, open: func(op *alias.Op) (assume.Set, bool) { return m.open(r, op) }, weigh: m.weigh(r, via)}
	if made := m.Made(m.wait.Act); made != nil && made.Func == via.Func {
		d.ends = made.Is
	}
	if d.since = m.handOver(via); d.since == nil && r.start == nil || m.second(r) || m.waiter.carried() {
		weigh := d.weigh
		d.weigh = func(e alias.Edge, end *alias.Op) (assume.Set, bool) {
			assumes, ok := weigh(e, end)
			return assumes, ok && e.Case != nil && e.Case.Beside(r.last())
		}
	}
	if r.owned && !m.local() { // the channel is for one reply
		m.sends = count{goroutines: 1}
		if d.ends != nil {
			d.since = cmp.Or(d.since, m.Made(m.wait.Act))
		}
	}
	var best *departure
	if m.room == 0 || m.sends.exceeds(m.room) {
		best = m.finder.depart(d)
	}
	if m.wait.Verb == signals.Send && via == r.last() && (m.sends.exceeds(m.room+1) || !m.local() && m.room == 0 && m.serves(m.Act(via))) && !m.second(r) {
		best = better(best, m.departLater(d))
	}
	if best != nil && m.room > 0 && (!m.fills(via) || m.rationed(r)) {
		best.assumes |= assume.FullBuffer
	}
	return best
}

// fills reports whether the waiter can fill the buffer by itself: it is one of more goroutines
// than there is room for, or it sends in a loop of its own, and nothing under a lock rations that.
func (m *meeting) fills(receive *alias.Op) bool {
	if m.local() && (m.sends.goroutines < many || m.room == 1) && !m.sends.looped {
		start := m.handOver(receive) // a receiver that starts the senders as it goes may count them
		return start == nil || !alias.Search{Goal: start.Is, Avoid: m.Made(m.wait.Act).Is}.Finds(receive.Func, receive.Past())
	}
	again := alias.Search{Goal: m.waiter.ops[0].Is, Shun: func(e alias.Edge) bool { return e.Kind == outline.Correlated }}
	return again.Finds(m.waiter.top(), m.waiter.ops[0].Past()) && m.room <= fewValues && !m.waiter.called() && !m.underLock(m.waiter) && len(m.waiter.ops) <= 2 && m.repeats(m.waiter.ops[0], m.wait.Act)
}

// fewValues is the largest buffer that a loop is taken to fill before it notices anything.
const fewValues = 16

// foreign reports whether the waiter has a channel of its own, and r is that of a server which it has not started.
func (m *meeting) foreign(r route) bool {
	if !m.waiter.owned || r.owned || !slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return m.site(op).Looped }) {
		return false
	}
	if r.start == nil {
		return true
	}
	starters, _ := m.routesFrom(m.waiter.top(), r.start)
	return !slices.ContainsFunc(starters, func(s route) bool { return s.owned })
}

// loops reports whether the goroutine can take its route again, for the same channel.
func (m *meeting) loops(r route) bool {
	return slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return m.repeats(op, m.wait.Act) })
}

// final reports whether nobody takes the place of the route's goroutine once that has left.
func (m *meeting) final(r route) bool {
	serves, made := m.loops(r), m.Made(m.wait.Act)
	switch {
	case r.owned:
		return true
	case r.start == nil:
		return serves && r.top().Exposed && r.last().Case() && m.wait.Verb == signals.Send
	case r.start.Role() == known.CallsLater:
		return false
	}
	return serves || r.last().Kind == outline.Close || made != nil && r.start.Func == made.Func
}

// handOver returns the op in the function of via that starts the waiter, or nil.
func (m *meeting) handOver(via *alias.Op) *alias.Op {
	if start := m.waiter.start; start != nil && start.Func == via.Func {
		return start
	}
	return nil
}

// second reports whether the waiter hears from the peer before it comes to this wait, and so may know better than to make it.
func (m *meeting) second(r route) bool {
	return m.hears(r, func(w *wait, op *alias.Op) bool { return len(w.cases) == 1 || !m.site(op).Looped })
}

// rationed reports whether the waiter sends only in answer to what the peer sends it.
func (m *meeting) rationed(r route) bool {
	return m.sends.looped && m.hears(r, func(w *wait, _ *alias.Op) bool {
		sends := slices.DeleteFunc(slices.Clone(w.signals), func(a *signals.Act) bool { return a.Verb != signals.Send })
		return m.leadTo(sends)[r.top()]
	})
}

// hears reports whether the waiter can first make another wait that the peer ends, and that counts at its op.
func (m *meeting) hears(r route, counts func(*wait, *alias.Op) bool) bool {
	for op := range earlier(m.waiter, m.wait.Beside) {
		for _, s := range m.stepsOf(op) {
			if s.wait != nil && s.wait.Op != m.wait.Op && counts(s.wait, op) && m.givingOf(s.wait.signals).funcs[r.top()] {
				return true
			}
		}
	}
	return false
}

// departLater is depart for a receiver that has had one value, of several.
func (m *meeting) departLater(d duty) *departure {
	receive := d.route.last()
	d.since = receive
	again := alias.Search{Goal: func(op *alias.Op) bool { return m.gives(m.wait.signals, op) }, Avoid: d.ends}
	if again.Finds(receive.Func, receive.Past()) {
		return m.finder.depart(d)
	}
	if len(m.wait.signals) > 1 || m.sends.goroutines < 2 || !m.local() || m.arranged(m.wait.signals, receive) || !m.lastChance(d) {
		return nil
	}
	end, leaves := m.leaves(receive.Func, receive.Past(), d.ends)
	if !leaves {
		return nil
	}
	return m.departure(d, alias.Edge{To: receive.Past()}, end, 0)
}

func (m *meeting) weigh(r route, via *alias.Op) func(alias.Edge, *alias.Op) (assume.Set, bool) {
	return func(e alias.Edge, end *alias.Op) (assume.Set, bool) {
		if e.Case != nil && !m.local() && r.last().Kind != outline.Close && !e.Case.Beside(r.last()) && via == r.last() && m.repeats(via, m.wait.Act) && !r.last().Case() {
			return 0, false // it signals when it is asked to
		}
		// A lone sender knows which of its values is the last.
		if from := source(via, e.Tests); from != nil && m.gives(m.wait.signals, from) && (m.sends.goroutines < 2 || !m.local()) {
			return 0, false
		}
		return byFailure(e, end)
	}
}

// open reports whether a peer can take a case of its select while the waiter is yet to be served.
func (m *meeting) open(peer route, op *alias.Op) (assume.Set, bool) {
	a := m.Act(op)
	if a.Verb != signals.Receive {
		return 0, !m.local()
	}
	timed := slices.ContainsFunc(m.Objects(a), func(o outline.Object) bool { return o.Kind == outline.Timer })
	switch {
	case slices.ContainsFunc(m.Answers(a), m.closesLast):
		return 0, false
	case timed, a.Vague() && (peer.start == nil || m.anyTime() && m.missed()):
		return 0, true
	case a.Vague(): // the caller has handed over the object's lifetime
		return assume.AnyOrder, true
	}
	assumes, open := assume.AnyOrder, !m.Complete(a) && len(m.Answers(a)) == 0
	for _, s := range m.Answers(a) {
		for _, r := range m.routesTo(s) {
			if m.ordered(r) {
				continue
			}
			if open = true; !r.called() || failsInto(r) || m.anyTime() {
				assumes = 0
			}
		}
	}
	return assumes, open
}

// closesLast reports whether a is a close that always comes after the wait. A channel is
// closed once, so whatever else seems to end it is for another.
func (m *meeting) closesLast(a *signals.Act) bool {
	routes := m.routesTo(a)
	return a.Verb == signals.Close && routes != nil && !slices.ContainsFunc(routes, func(r route) bool { return !m.ordered(r) })
}

// failsInto reports whether the route is taken when an error ends a loop, and so at no caller's wish.
func failsInto(r route) bool {
	return slices.ContainsFunc(r.ops, func(via *alias.Op) bool {
		return slices.ContainsFunc(via.Func.Branches, func(b outline.Branch) bool {
			if b.Kind != outline.Failed {
				return false
			}
			next := via.Func.Blocks[b.Block]
			failed, other := alias.Point{Block: next[b.Side]}, alias.Point{Block: next[1-b.Side]}
			return via.Func.Leads(other, b.Block) && !via.Func.Leads(failed, b.Block) && (via.Deferred || via.Func.Reaches(failed, via))
		})
	})
}

// anyTime reports whether the waiter can come late without a caller's mistake: it is
// no caller's to time, or it tests some state first, and so expects to be late.
func (m *meeting) anyTime() bool {
	return !m.waiter.called() || m.local() || m.site(m.wait.Op).At.When != nil
}

// missed reports whether it shows if the waiter stays behind. A goroutine
// that serves an object, and whose end nobody awaits, goes with that object.
func (m *meeting) missed() bool {
	return m.waiter.start == nil || m.local() || m.waiter.start.Role() == known.GroupGo || m.underLock(m.waiter) || m.waiter.top().Has(func(op *alias.Op) bool {
		return signals.VerbOf(op) == signals.Done || op.Kind == outline.Close
	})
}

// ordered reports whether what the route signals comes only once the waiter has been served, or will not wait.
func (m *meeting) ordered(r route) bool {
	if r.top() == m.waiter.top() || m.waiter.through(r.last().Func) {
		return m.sends.goroutines < many || r.last().Kind != outline.Send
	}
	locked := m.underLock(m.waiter)
	if locked && m.underLock(r) {
		return true
	}
	for op := range earlier(r, never) {
		for _, s := range m.stepsOf(op) {
			if s.wait == nil && locked || s.wait != nil && m.joins(s.wait) {
				return true
			}
		}
	}
	return false
}

// joins reports whether another wait may be one for the waiter's end.
func (m *meeting) joins(other *wait) bool {
	return m.waiter.start != nil && (other.single(signals.Join) || other.single(signals.Receive)) || m.givingOf(other.signals).funcs[m.waiter.top()]
}
