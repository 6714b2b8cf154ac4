package stacks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A claim is a [Claim] of a shape: it has a path where a goroutine has an address.
type claim struct {
	Claim
	offset
	path ident.Path
	// deferred says that the frame that holds it has deferred a call, which a panic runs.
	deferred bool
}

func (s *Shape) addHolds(i int) {
	switch f, a := s.example.Stack[i], s.frames[i]; {
	case f.Func == "panic" || f.Func == "runtime.gopanic" || f.Func == "runtime.Goexit":
		for i := range s.holds {
			s.holds[i].Maybe, s.holds[i].Kept = true, !s.holds[i].deferred
		}
	case f.Func == "sync.(*Once).doSlow" && (i >= s.user || s.op != opOnce):
		for i < len(s.frames) && isPlumbing(s.example.Stack[i]) {
			i++
		}
		if c, ok := s.receiver(i); ok {
			c.Stack = s.calls[i : i+1]
			s.holds = append(s.holds, c)
		}
	case a != nil:
		states := a.states()
		s.inherit(i, states)
		s.apply(i, states)
	}
}

// inherit adds the locks that frame i is yet to release, although its goroutine has not taken them. They were handed over.
func (s *Shape) inherit(i int, states []record.State) {
	a := s.frames[i]
	for _, outcome := range a.fn.Record.Funcs.Get(a.fn.ID).Summary.Outcomes {
		for _, r := range outcome.Releases {
			c := s.claimOf(a.lock(r.Lock))
			released := slices.ContainsFunc(states, func(state record.State) bool { return slices.Contains(state.Released, r.Lock) })
			if r.Mode.Mutex() && !released && s.lastHold(func(h claim) bool { return h.path == c.path || h.Lock.Resembles(c.Lock) }) < 0 {
				c.Maybe, c.deferred, c.Stack = true, true, graph.Stack{s.origin()}
				s.holds = append(s.holds, c)
			}
		}
	}
}

// origin returns the go statement that started the goroutine, where known.
func (s *Shape) origin() graph.Frame {
	f := s.example.Creator
	if s.creator != nil && s.creator.file != nil {
		return s.reading.frame(f.Func, s.creator.file.Path, f.Line)
	}
	return graph.Frame{Func: f.Func, File: f.File, Line: f.Line}
}

// states returns those in which the frame may be. Between calls, it has what it took above and has at the next call below.
func (a *activation) states() (states []record.State) {
	for _, site := range a.sites {
		for _, s := range site.States {
			if s.Runs == nil || s.Runs.Position.Line == a.line || !slices.ContainsFunc(site.States, func(o record.State) bool { return o.Runs != nil && o.Runs.Position.Line == a.line }) {
				states = append(states, s)
			}
		}
	}
	if len(a.sites) > 0 {
		return states
	}
	nearest, maybe := 0, record.State{}
	for _, site := range a.fn.Record.Funcs.Get(a.fn.ID).Sites {
		for _, s := range site.States {
			line := cmp.Or(s.Runs, site.At).Position.Line
			if line >= a.line && (nearest == 0 || line < nearest) {
				nearest, maybe.MayHeld = line, nil
			}
			if line == nearest {
				maybe.MayHeld = slices.Concat(maybe.MayHeld, s.Held, s.MayHeld)
			}
		}
	}
	maybe.MayHeld = slices.DeleteFunc(maybe.MayHeld, func(h summary.Hold) bool { return h.Trace.Len() == 0 || h.Trace.Site.Position.Line > a.line })
	return []record.State{maybe}
}

// apply adds what frame i holds in one of the states. What is not true of all of them is a maybe.
func (s *Shape) apply(i int, states []record.State) {
	a := s.frames[i]
	var released, held []summary.Lock
	for _, state := range states {
		for _, l := range state.Released {
			if !slices.Contains(released, l) {
				released = append(released, l)
				s.release(s.claimOf(a.lock(l)), slices.ContainsFunc(states, func(o record.State) bool { return !slices.Contains(o.Released, l) }))
			}
		}
	}
	for _, state := range states {
		for _, h := range slices.Concat(state.Held, state.MayHeld) {
			if slices.Contains(held, h.Lock) && !h.Many || !h.Mode.Mutex() {
				continue
			}
			c := s.claimAt(i, h.Lock, h.Trace)
			c.Several, c.Maybe = h.Many, slices.ContainsFunc(states, func(o record.State) bool {
				return !slices.ContainsFunc(o.Held, func(g summary.Hold) bool { return g.Lock == h.Lock })
			})
			c.deferred = slices.ContainsFunc(a.fn.Record.Funcs.Get(a.fn.ID).Sites, func(s *record.Site) bool { return s.Deferred })
			if again := slices.Contains(held, h.Lock); again {
				s.holds[s.lastHold(func(o claim) bool { return o.path == c.path })].Several = true
			} else {
				held, s.holds = append(held, h.Lock), append(s.holds, c)
			}
		}
	}
}

// release drops the outer frames' hold of the lock: the very one, or else the latest of its class.
func (s *Shape) release(released claim, maybe bool) {
	i := s.lastHold(func(h claim) bool { return h.path == released.path })
	if i < 0 {
		i = s.lastHold(func(h claim) bool { return h.Lock.Resembles(released.Lock) || released.Lock.Name == "" })
	}
	if i >= 0 && maybe {
		s.holds[i].Maybe = true
	} else if i >= 0 {
		s.holds = slices.Delete(s.holds, i, i+1)
	}
}

func (s *Shape) lastHold(is func(claim) bool) int {
	for i, h := range slices.Backward(s.holds) {
		if is(h) {
			return i
		}
	}
	return -1
}

// claimAt returns the claim on a lock of frame i, which that has taken by a chain of calls.
func (s *Shape) claimAt(i int, l summary.Lock, taken *summary.Trace) claim {
	c := s.claimOf(s.frames[i].lock(l))
	for j, step := range slices.Backward(taken.Shown()) {
		function := step.Func
		if j == 0 {
			function = s.example.Stack[i].Func
		}
		c.Stack = append(c.Stack, s.reading.frame(function, step.Position.Filename, step.Position.Line))
	}
	return c
}

// bareMutex is the class of the mutexes that came as parameters, which have none of their own.
var bareMutex = Class{Pkg: "sync"}

func (s *Shape) claimOf(l summary.Lock) claim {
	if l.Path.Last() == ident.LockerStep {
		l.Path = l.Path.Parent()
	}
	c := claim{path: l.Path, offset: s.reading.offsetOf(l.Path)}
	if c.Lock.Place = []Class{bareMutex}; !l.Path.Class().IsZero() {
		c.Lock.Name, c.Lock.Place[0] = l.Path.Class().String(), Class(l.Path.Class())
	}
	if l.Mode == summary.Read {
		c.Mode, c.Lock.Kind = graph.Shared, graph.RWMutex
	} else if strings.HasSuffix(l.Path.Last().Field().Target.Name, "RWMutex") {
		c.Lock.Kind = graph.RWMutex
	}
	if l.Path.Exact() {
		c.Lock.Expr = Expr{l.Path}
	}
	s.placeWithin(&c.Lock, l.Path)
	return c
}

// placeWithin adds the fields, and at last the package variable, within which the lock lies.
func (s *Shape) placeWithin(l *Lock, path ident.Path) {
	inline := func(p ident.Path) bool { return p.Last().Kind == ident.Down && !p.Last().Field().Indirect }
	root := path.Root()
	if root.Kind == ident.Global && path.Exact() && !path.Keyed() {
		l.Scope = Reached
	}
	for object := path.Object(); inline(path); {
		if path = path.Parent(); path.Depth() <= object.Depth() && inline(path) {
			l.Place = append(l.Place, Class(path.Last().Field().Class()))
		}
	}
	variable := ident.Class{Pkg: root.Pkg, Name: root.Name}
	if _, aggregate := s.reading.offset(variable); aggregate && l.Scope == Reached && path.Depth() == 0 {
		if l.Scope = Static; l.Class() != Class(variable) {
			l.Place = append(l.Place, Class(variable))
		}
	}
}

// receiver returns the claim on the lock whose method frame i is calling.
func (s *Shape) receiver(i int, steps ...ident.Step) (claim, bool) {
	if i >= len(s.frames) || s.frames[i] == nil {
		return claim{}, false
	}
	a := s.frames[i]
	target, args := a.call()
	if len(args) == 0 || target.Shape != nil && target.Shape.Func.Name != "" && target.Shape.Func.Type.Name == "" {
		return claim{}, false
	}
	if a.sites[0].Effects[0].Call.Method != "" {
		steps = append(steps, ident.LockerStep)
	}
	for _, step := range steps {
		args[0] = a.prog.Select(args[0], step)
	}
	l, _ := a.prog.Canonical(args[0], summary.Write)
	return s.claimOf(l), true
}

// addTarget finds the lock that the innermost frames work on.
func (s *Shape) addTarget() {
	var wanted []claim
	if s.user < len(s.frames) && s.frames[s.user] != nil && len(s.frames[s.user].sites) == 1 {
		for _, e := range takes(s.frames[s.user].prog, s.frames[s.user].sites[0]) {
			if e.Mode.Mutex() {
				wanted = append(wanted, s.claimAt(s.user, e.Lock(), e.Trace))
			}
		}
	}
	if s.op == opOther && s.example.Headless && len(wanted) == 1 { // the frames of sync were cut off
		s.op, s.mode = opLock, wanted[0].Mode
	}
	switch s.op {
	case opLock, opUnlock, opOnce:
		s.setTarget(s.operand(wanted))
	case opCond:
		s.waitOnCond()
	}
	s.findClues()
}

// operand returns the lock that the user's innermost frame is calling a method of.
func (s *Shape) operand(wanted []claim) claim {
	if len(wanted) == 1 && s.op == opLock {
		return wanted[0]
	}
	c, ok := s.receiver(s.user)
	if ok || len(wanted) == 0 {
		return c
	}
	// InOrder is waiting for one of its locks, and may have any of the others.
	for _, taken := range wanted {
		taken.Maybe = true
		s.holds = append(s.holds, taken)
	}
	if !slices.ContainsFunc(wanted, func(t claim) bool { return !t.Lock.Resembles(wanted[0].Lock) }) {
		c.Lock = Lock{Name: wanted[0].Lock.Name, Place: wanted[0].Lock.Place}
	}
	return c
}

func (s *Shape) setTarget(c claim) {
	c.Mode, c.Maybe, c.Stack = s.mode, false, s.Calls
	c.Lock.Kind = cmp.Or(s.kind, c.Lock.Kind)
	if i := s.lastHold(func(h claim) bool { return h.path == c.path }); i >= 0 && s.op == opUnlock {
		c.Stack = s.holds[i].Stack
		s.holds = slices.Delete(s.holds, i, i+1)
	}
	s.target = &c
}

// waitOnCond drops the hold of the Cond's lock: the one that the source gives it, or else the
// latest in the same object as the Cond, or else the latest of all. Once woken, it waits for that lock.
func (s *Shape) waitOnCond() {
	own, _ := s.receiver(s.user, ident.CondStep, ident.LockerStep)
	cond, _ := s.receiver(s.user)
	for _, is := range []func(claim) bool{
		func(h claim) bool { return h.Lock.Name != "" && h.Lock.Name == own.Lock.Name },
		func(h claim) bool { return h.base == s.reading.offsetOf(cond.path.Parent()).base },
		func(claim) bool { return true },
	} {
		if i := s.lastHold(is); i >= 0 {
			own = s.holds[i]
			s.holds = slices.Delete(s.holds, i, i+1)
			break
		}
	}
	if s.relocks {
		s.op = opLock
		s.setTarget(own)
	}
}
