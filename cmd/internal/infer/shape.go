package infer

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A claim is a [Claim] of a shape: it has a term where a goroutine has an address.
type claim struct {
	Claim
	term *term
}

// A shaper works out one shape, from the outermost frame inward.
type shaper struct {
	*Reading
	*Shape
	block
	stack []dump.Frame
	calls graph.Stack // one for each frame
}

func (r *Reading) newShape(g *dump.Goroutine) *Shape {
	s := &shaper{Reading: r, Shape: new(Shape), block: readBlock(g), stack: g.Stack}
	s.Blind = !g.Whole()
	s.frames = make([]*activation, len(g.Stack))
	s.bindFrames(g)
	for i := range slices.Backward(s.frames) {
		s.addHolds(i)
	}
	s.addWait(g)
	s.Calls = s.callsFrom(min(s.user, len(s.stack)))
	s.Activity = activities[s.op]
	s.reading = s.block
	return s.Shape
}

func (s *shaper) bindFrames(g *dump.Goroutine) {
	var caller *activation
	direct := false
	s.calls = make(graph.Stack, len(s.stack))
	for i, f := range slices.Backward(s.stack) {
		at := s.siteOf(g, i)
		s.calls[i] = graph.Frame{Func: f.Func, File: f.File, Line: f.Line}
		s.Blind = s.Blind || s.stale[at.file] != nil && !isStandard(at.file)
		if at.fn != nil && s.stale[at.file] == nil {
			s.calls[i].File = s.source.display(at.file.path)
			s.addFindings(at)
			if !at.vague {
				s.frames[i] = newActivation(s.source, s.terms, at, caller, direct)
				caller = s.frames[i]
			}
		}
		direct = s.frames[i] != nil && !f.AfterGap
	}
}

func (s *shaper) addFindings(at *site) {
	for _, f := range s.faults[faultKey{at.file.path, at.line}] {
		s.Findings = append(s.Findings, s.source.finding(f))
	}
}

// callsFrom returns the stack from frame i outward, without the runtime's frames at its end.
func (s *shaper) callsFrom(i int) graph.Stack {
	end := len(s.stack)
	for end > i && (isPlumbing(s.stack[end-1]) || parseSymbol(s.stack[end-1]).synthetic) {
		end--
	}
	return s.calls[i:end:end]
}

func (s *shaper) addHolds(i int) {
	f, a := s.stack[i], s.frames[i]
	switch {
	case f.Func == "panic" || f.Func == "runtime.gopanic" || f.Func == "runtime.Goexit":
		s.doubtHolds() // deferred calls may have released any of them
	case f.Func == "sync.(*Once).doSlow" && (i >= s.user || s.op != opOnce):
		if c, ok := s.once(i); ok {
			s.holds = append(s.holds, c)
		}
	case a != nil && len(a.analyzed) > 0:
		s.applyCalls(i, a.analyzed)
	case a != nil && i == s.user && s.op == opOther:
		s.applyBetweenCalls(i)
	}
}

func (s *shaper) doubtHolds() {
	for i := range s.holds {
		s.holds[i].Maybe = true
	}
}

// applyCalls adds what frame i holds during one of calls. What is not true of all of them is a maybe.
func (s *shaper) applyCalls(i int, calls []analyzer.Call) {
	for _, h := range common(calls, func(c analyzer.Call) []analyzer.Hold { return c.Released }) {
		s.release(s.claim(i, h))
	}
	for _, h := range common(calls, func(c analyzer.Call) []analyzer.Hold { return c.Held }) {
		s.holds = append(s.holds, s.claim(i, h))
	}
}

func common(calls []analyzer.Call, holdsOf func(analyzer.Call) []analyzer.Hold) []analyzer.Hold {
	var all []analyzer.Hold
	for _, c := range calls {
		earlier := all
		for _, h := range holdsOf(c) {
			same := func(o analyzer.Hold) bool {
				return o.Root == h.Root && o.Class == h.Class && o.Shared == h.Shared && slices.Equal(o.Fields, h.Fields)
			}
			lacks := func(o analyzer.Call) bool {
				return !slices.ContainsFunc(holdsOf(o), func(o analyzer.Hold) bool { return same(o) && o.Certain })
			}
			if !slices.ContainsFunc(earlier, same) {
				h.Certain = h.Certain && !slices.ContainsFunc(calls, lacks)
				all = append(all, h)
			}
		}
	}
	return all
}

// applyBetweenCalls is for a frame that was stopped at a line without a call.
// It probably holds what it took above that line and still has at the next call below.
func (s *shaper) applyBetweenCalls(i int) {
	a := s.frames[i]
	calls := s.source.analyzedIn(a.fn)
	next := slices.IndexFunc(calls, func(c analyzer.Call) bool { return c.Position.Line > a.site.line })
	if next < 0 {
		return
	}
	for _, h := range calls[next].Held {
		if len(h.Taken) > 0 && h.Taken[0].Position.Line <= a.site.line {
			h.Certain = false
			s.holds = append(s.holds, s.claim(i, h))
		}
	}
}

// release drops the outer frames' hold of the lock: the very one, or else the latest of its class.
func (s *shaper) release(released claim) {
	i := s.lastHold(func(h claim) bool { return h.term == released.term })
	if i < 0 {
		i = s.lastHold(func(h claim) bool { return h.Lock.Resembles(released.Lock) || released.Lock.Class() == Class{} })
	}
	if i >= 0 && released.Maybe {
		s.holds[i].Maybe = true
	} else if i >= 0 {
		s.holds = slices.Delete(s.holds, i, i+1)
	}
}

func (s *shaper) lastHold(is func(claim) bool) int {
	for i, h := range slices.Backward(s.holds) {
		if is(h) {
			return i
		}
	}
	return -1
}

// claim turns a hold of the analyzer's, in frame i, into a claim.
func (s *shaper) claim(i int, h analyzer.Hold) claim {
	c := s.claimOf(s.frames[i].lock(h))
	c.Maybe, c.Several = !h.Certain, s.frames[i].gathered(h)
	if h.Shared {
		c.Mode, c.Lock.Kind = graph.Shared, graph.RWMutex
	}
	if h.Class != (analyzer.Class{}) {
		c.Lock.Name = h.Class.String()
		if c.Lock.Class() == (Class{}) {
			c.Lock.Place = []Class{Class(h.Class)}
		}
	}
	for j, step := range slices.Backward(h.Taken) {
		function := step.Func
		if j == 0 {
			function = s.stack[i].Func
		}
		c.Stack = append(c.Stack, s.source.frameAt(step.Position, function))
	}
	return c
}

func (s *shaper) claimOf(t *term) claim {
	l := Lock{Place: t.place(), Expr: t.id, Scope: t.scope}
	if t.class != (Class{}) {
		l.Name = analyzer.Class(t.class).String()
	}
	if t.typ != nil && typeName(t.typ) == "RWMutex" {
		l.Kind = graph.RWMutex
	}
	return claim{Claim{Lock: l}, t}
}

// once returns the claim on the sync.Once whose methods are at frame i.
func (s *shaper) once(i int) (claim, bool) {
	for i < len(s.stack) && (s.stack[i].Func == "sync.(*Once).doSlow" || s.stack[i].Func == "sync.(*Once).Do") {
		i++
	}
	t := s.receiverAt(i)
	if t == nil {
		return claim{}, false
	}
	c := s.claimOf(t)
	c.Stack = s.calls[i : i+1]
	return c, true
}

// receiverAt returns the object whose method frame i is calling, or nil.
func (s *shaper) receiverAt(i int) *term {
	if i >= len(s.frames) || s.frames[i] == nil || s.frames[i].call == nil {
		return nil
	}
	return s.frames[i].receiver(s.frames[i].call)
}

func (s *shaper) addWait(g *dump.Goroutine) {
	takes := s.takes()
	if s.op == opOther && g.Headless && len(takes) == 1 { // the frames of sync were cut off
		s.op, s.mode = opLock, takes[0].Mode
	}
	switch s.op {
	case opLock, opUnlock, opOnce:
		s.setTarget(s.operand(takes))
	case opCond:
		s.waitOnCond()
	}
	s.Awaits = s.awaited()
}

func (s *shaper) takes() []claim {
	var takes []claim
	if s.user < len(s.frames) && s.frames[s.user] != nil {
		for _, h := range common(s.frames[s.user].analyzed, func(c analyzer.Call) []analyzer.Hold { return c.Takes }) {
			takes = append(takes, s.claim(s.user, h))
		}
	}
	return takes
}

// operand returns the lock that the user's innermost frame is calling a method of.
func (s *shaper) operand(takes []claim) claim {
	if len(takes) == 1 && s.op == opLock {
		return takes[0]
	}
	if t := s.receiverAt(s.user); t != nil {
		return s.claimOf(t)
	}
	// InOrder is waiting for one of its locks, and may have any of the others.
	var c claim
	for _, taken := range takes {
		taken.Maybe = true
		s.holds = append(s.holds, taken)
	}
	if len(takes) > 0 && !slices.ContainsFunc(takes, func(t claim) bool { return !t.Lock.Resembles(takes[0].Lock) }) {
		c.Lock = Lock{Name: takes[0].Lock.Name, Place: takes[0].Lock.Place}
	}
	return c
}

func (s *shaper) setTarget(c claim) {
	c.Mode, c.Maybe, c.Stack = s.mode, false, s.callsFrom(min(s.user, len(s.stack)))
	c.Lock.Kind = cmp.Or(s.kind, c.Lock.Kind)
	if s.op == opUnlock {
		if i := s.lastHold(func(h claim) bool { return h.term == c.term }); i >= 0 {
			c.Stack = s.holds[i].Stack
			s.holds = slices.Delete(s.holds, i, i+1)
		}
	}
	s.target = &c
}

// waitOnCond drops the hold of the Cond's lock: the latest that lies in the
// same object as the Cond, or else the latest of all. Once woken, it waits for that lock.
func (s *shaper) waitOnCond() {
	i := len(s.holds) - 1
	if cond := s.receiverAt(s.user); cond != nil && cond.parent != nil {
		owner, _ := cond.parent.base()
		if sibling := s.lastHold(func(h claim) bool { base, _ := h.term.base(); return base == owner }); sibling >= 0 {
			i = sibling
		}
	}
	var l claim
	if i >= 0 {
		l = s.holds[i]
		s.holds = slices.Delete(s.holds, i, i+1)
	}
	if s.relocks {
		s.op = opLock
		s.setTarget(l)
	}
}
