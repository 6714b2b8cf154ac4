package waits

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// A wait is a statement that can park its goroutine.
type wait struct {
	*signals.Act                // its first case; of a wait for a pool, that one
	cases        []*signals.Act // a select has several
	signals      []*signals.Act
	complete     bool // only those can end it
	pool         bool // it is for a share of something, which the holders give back
}

// any reports whether one goroutine that does not signal is enough to keep the wait from ending.
func (w *wait) any() bool { return w.pool || w.Verb == signals.Join }

func (w *wait) single(verb signals.Verb) bool { return len(w.cases) == 1 && w.Verb == verb }

// gather finds the waits.
func (f *finder) gather() {
	for _, fn := range f.Funcs {
		for i := range fn.Ops {
			op := &fn.Ops[i]
			if op.Site == 0 || len(f.site(op).States) == 0 {
				continue
			}
			if i > 0 && op.Beside(&fn.Ops[i-1]) {
				f.waits[op] = f.waits[&fn.Ops[i-1]]
				continue
			}
			if w := f.newWait(op); w != nil {
				f.all, f.waits[op] = append(f.all, w), w
			}
			if site := f.site(op); site.Communicates || f.waits[op] != nil || dynamic(op) || len(op.Callees) > 0 {
				f.placed[placeOf(site.At)] = op
			}
		}
	}
	for _, w := range f.all {
		if f.givesBack(w) {
			delete(f.waits, w.Op)
		}
	}
	f.all = slices.DeleteFunc(f.all, func(w *wait) bool { return f.waits[w.Op] == nil })
}

func dynamic(op *alias.Op) bool { return op.Kind == outline.Call && op.Callee.Type == (ident.TypeID{}) }

// newWait returns the wait whose first case is op, or nil.
func (f *finder) newWait(op *alias.Op) *wait {
	if a := f.Act(op); a == nil || !f.blocks(a) {
		return nil
	}
	w := &wait{Act: f.Act(op), complete: true}
	for i := op.Index; i < len(op.Func.Ops) && op.Beside(&op.Func.Ops[i]); i++ {
		a := f.Act(&op.Func.Ops[i])
		if w.cases = append(w.cases, a); w.signals == nil {
			w.signals = f.Answers(a)
		} else {
			w.signals = append(w.signals, f.Answers(a)...)
		}
		w.complete = w.complete && f.Complete(a) && !slices.ContainsFunc(f.Objects(a), fromOutside)
	}
	f.findPool(w)
	return w
}

func fromOutside(o outline.Object) bool { return o.Kind == outline.Timer || o.Kind == outline.Context }

// blocks reports whether the act can park its goroutine.
func (f *finder) blocks(a *signals.Act) bool {
	switch a.Verb {
	case signals.Send, signals.Receive:
		return f.site(a.Op).Effects[0].Comm.Cases > 0
	case signals.Join, signals.Sleep:
		return !a.Async
	case signals.Spawn:
		return a.Callee.Name == "Go" && len(f.Peers(a, signals.Limit)) > 0
	case signals.Acquire:
		return a.Callee.Name == "Acquire" && !known.Permits(a.Callee) && !f.expires(a.Op, a.Args[1])
	}
	return false
}

// expires reports whether an operand of op can be a timer, or a context that has one.
func (f *finder) expires(op *alias.Op, operand outline.Operand) bool {
	return slices.ContainsFunc(op.Func.Objects(operand), func(o int) bool { return f.Object(o).Kind == outline.Timer })
}

// A giving is some signals, and the functions that are few calls from one.
type giving struct {
	acts  map[*alias.Op]bool
	funcs map[*alias.Func]bool
	own   map[*alias.Func]bool // those of the funcs that signal in their caller's goroutine
}

// A listKey is equal for two slices that are one.
type listKey struct {
	first  **signals.Act
	length int
}

func (f *finder) givingOf(acts []*signals.Act) giving {
	if len(acts) == 0 {
		return giving{}
	}
	key := listKey{&acts[0], len(acts)}
	g, seen := f.givings[key]
	if !seen {
		g = giving{map[*alias.Op]bool{}, f.leadTo(acts), f.leadBy(acts, func(call *alias.Op) bool { return !starts(call) })}
		for _, a := range acts {
			g.acts[a.Op] = true
		}
		f.givings[key] = g
	}
	return g
}

// gives reports whether op is one of the signals, or may lead to one: it calls, starts or hands on a function that has one.
func (f *finder) gives(acts []*signals.Act, op *alias.Op) bool {
	g := f.givingOf(acts)
	if g.acts[op] || f.passes(op, g.funcs) {
		return true
	}
	if op.Kind == outline.Bind || op.Kind == outline.Call && len(op.Callees) == 0 {
		return g.funcs[f.Func(op.Callee)]
	}
	return slices.ContainsFunc(op.Callees, func(callee *alias.Func) bool { return g.funcs[callee] })
}

// does reports whether op is one of the acts, or a call that may do one before it returns.
func (f *finder) does(acts []*signals.Act, op *alias.Op) bool {
	g := f.givingOf(acts)
	return !starts(op) && (g.acts[op] || slices.ContainsFunc(op.Callees, func(callee *alias.Func) bool { return g.own[callee] }))
}

// passes reports whether one of the funcs is among the arguments of op, or is what it sends.
func (f *finder) passes(op *alias.Op, funcs map[*alias.Func]bool) bool {
	for _, arg := range op.Args {
		for _, number := range op.Func.Objects(arg) {
			if o := f.Object(number); o.Kind == outline.Function && funcs[f.Func(o.ID)] {
				return true
			}
		}
	}
	return false
}

// leadTo returns the functions that are few calls from one of the acts.
func (f *finder) leadTo(acts []*signals.Act) map[*alias.Func]bool {
	return f.leadBy(acts, func(*alias.Op) bool { return true })
}

// leadBy is leadTo through the ops that count.
func (f *finder) leadBy(acts []*signals.Act, counts func(*alias.Op) bool) map[*alias.Func]bool {
	found := map[*alias.Func]bool{}
	var level []*alias.Op
	for _, a := range acts {
		level = append(level, a.Op)
	}
	for range bound.Default[bound.RouteCalls] + 1 {
		var next []*alias.Op
		for _, op := range level {
			if !found[op.Func] && counts(op) {
				found[op.Func], next = true, append(next, op.Func.Callers...)
			}
		}
		level = next
	}
	return found
}

// unknownRoom is the room of a buffer whose size is computed.
const unknownRoom = 1 << 30

// room returns the largest buffer that the channel of a can have.
func (f *finder) room(a *signals.Act) (room int) {
	for _, o := range f.Objects(a) {
		if o.Kind == outline.Buffered {
			room = max(room, cmp.Or(o.Size, unknownRoom))
		}
	}
	return room
}

// buffers reports whether w is a send that only a full buffer holds up.
func (f *finder) buffers(w *wait) bool { return w.Verb == signals.Send && !w.pool && f.room(w.Act) > 0 }

// repeats reports whether op can run again in one call of its function, for the same object of a.
func (f *finder) repeats(op *alias.Op, a *signals.Act) bool {
	return f.site(op).Looped && alias.Search{Goal: op.Is, Avoid: f.Made(a).Is}.Finds(op.Func, op.Past())
}

// source returns the op whose result an operand of op is reached from, or nil.
func source(op *alias.Op, origin outline.Origin) *alias.Op {
	if origin >= 0 {
		return nil
	}
	return &op.Func.Ops[-1-origin]
}
