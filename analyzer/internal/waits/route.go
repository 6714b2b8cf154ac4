package waits

import (
	"iter"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// A route is one way in which a goroutine comes to an op.
type route struct {
	ops   []*alias.Op // the calls, outermost first, and then the op
	start *alias.Op   // what starts the goroutine; nil if a caller out of sight brings its own, or the route starts at the owner
	owned bool        // it starts in the function that makes the object
}

func (r route) top() *alias.Func { return r.ops[0].Func }
func (r route) last() *alias.Op  { return r.ops[len(r.ops)-1] }

// caller returns the op that calls or starts the function at a level, or nil.
func (r route) caller(level int) *alias.Op {
	if level > 0 {
		return r.ops[level-1]
	}
	return r.start
}

// called reports whether the route starts with a call from out of sight.
func (r route) called() bool { return r.start == nil && !r.owned }

// with reports whether the two are routes of one goroutine, or of goroutines that run the same code.
func (r route) with(s route) bool { return r.top() == s.top() && r.start == s.start }

func (r route) through(fn *alias.Func) bool {
	return slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return op.Func == fn })
}

// carried reports whether the channel of the route's last op has come with a value that its goroutine received.
func (r route) carried() bool {
	origin := r.last().Value.Origin
	for level, op := range slices.Backward(r.ops) {
		if from := source(op, origin); from != nil {
			return from.Kind == outline.Recv
		}
		call := r.caller(level)
		if call == nil {
			break
		}
		arg := int(origin) - 1 - len(op.Func.Params) + len(call.Args)
		if origin == 0 || arg < 0 {
			break
		}
		origin = call.Args[arg].Origin
	}
	return false
}

// starts reports whether op runs its callees in another goroutine.
func starts(op *alias.Op) bool {
	return op.Async || op.Role() == known.GroupGo || op.Role() == known.CallsLater
}

// exceeds reports whether n is past a bound, and notes that on a function, if it is the package's own.
func (f *finder) exceeds(b bound.Bound, n int, at *alias.Func) bool {
	if n <= f.prog.Limit(b) {
		return false
	}
	if fn := f.funcs[at.ID]; fn != nil && at.Record == f.prog.Record {
		fn.Bounds = fn.Bounds.With(b)
	}
	return true
}

// routesTo returns all the routes to an act, or nil if they are unknown.
func (f *finder) routesTo(a *signals.Act) []route {
	key := routeKey{a.Op, f.owner(a)}
	routes, seen := f.routes[key]
	if !seen {
		routes, _ = f.routesFrom(key.owner, a.Op)
		f.routes[key] = routes
	}
	return routes
}

type routeKey struct {
	op    *alias.Op
	owner *alias.Func
}

// owner returns the function that has a new object of a in each call: it makes that, or has it made.
func (f *finder) owner(a *signals.Act) *alias.Func {
	made := f.Made(a)
	if made == nil {
		return nil
	}
	if call := source(a.Op, a.Operand().Origin); call != nil && slices.Contains(call.Callees, made.Func) {
		return a.Func
	}
	return made.Func
}

// routesFrom returns the routes to op, each of which starts at the owner if it passes through that.
func (f *finder) routesFrom(owner *alias.Func, op *alias.Op) (routes []route, known bool) {
	c := climb{finder: f, owner: owner}
	if !c.from([]*alias.Op{op}) {
		return nil, false
	}
	return c.routes, true
}

type climb struct {
	finder *finder
	owner  *alias.Func
	routes []route
}

func (c *climb) from(ops []*alias.Op) (within bool) {
	fn := ops[0].Func
	if fn == c.owner || fn.Exposed || len(fn.Callers) == 0 {
		c.routes = append(c.routes, route{ops: ops, owned: fn == c.owner})
	}
	for i := 0; fn != c.owner && i < len(fn.Callers); i++ {
		switch call := fn.Callers[i]; {
		case starts(call):
			c.routes = append(c.routes, route{ops: ops, start: call})
		case route{ops: ops}.through(call.Func):
		case c.finder.exceeds(bound.RouteCalls, len(ops), ops[len(ops)-1].Func) || !c.from(append([]*alias.Op{call}, ops...)):
			return false
		}
	}
	return !c.finder.exceeds(bound.Routes, len(c.routes), ops[len(ops)-1].Func)
}

// signalRoutes returns the routes to all the signals of w, or nil if some are unknown.
func (f *finder) signalRoutes(w *wait) (all []route) {
	for _, s := range w.signals {
		routes := f.routesTo(s)
		if all = append(all, routes...); routes == nil || s.Async || f.exceeds(bound.Routes, len(all), w.Func) {
			return nil
		}
	}
	return all
}

// underLock reports whether a lock is held anywhere on the route.
func (f *finder) underLock(r route) bool {
	return slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return holds(f.site(op)) })
}

// earlier iterates over the ops that the goroutine can run before the end of the route.
// In each function it looks back no further than to an op for which stops is true.
func earlier(r route, stops func(*alias.Op) bool) iter.Seq[*alias.Op] {
	return func(yield func(*alias.Op) bool) {
		for _, via := range slices.Backward(r.ops) {
			for _, op := range before(via, stops) {
				if !yield(op) {
					return
				}
			}
		}
	}
}

func never(*alias.Op) bool { return false }

// before returns the ops of one function that can run before via. Deferred calls run last, and in reverse.
func before(via *alias.Op, stops func(*alias.Op) bool) (ops []*alias.Op) {
	sooner, later := via.Before(stops), []bool(nil)
	if via.Deferred {
		later = via.After(nil)
	}
	for i := range via.Func.Ops {
		if op := &via.Func.Ops[i]; !starts(op) && (sooner[i] && !op.Deferred || later != nil && later[i]) {
			ops = append(ops, op)
		}
	}
	return ops
}
