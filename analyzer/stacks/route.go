package stacks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Route is how a goroutine could come to end a wait.
type Route struct {
	// Stack is the signal, and the call in one of its frames that leads there; or, for a
	// holder, where it took its share. It is empty for a goroutine that could do anything.
	Stack graph.Stack
	Calls int // between its frames and the signal
	// Holds says that it has a share of the pool, and Owes that the signal is part of the calls that it is in.
	Holds, Owes bool
	// Framework says that the signal is package testing's, which gives it when a test is over.
	Framework bool

	owner owner
}

// anywhere is the length of a route that nothing shows.
const anywhere = 1 << 20

// Signals returns the shortest route by which a goroutine of the shape could end a wait.
func (s *Shape) Signals(c *Case) (best Route, found bool) {
	if s.worksForAnother(c) {
		return Route{}, false
	}
	positions := s.positions()
	for _, at := range positions {
		if op := c.inner.Holding(at); op != nil {
			return Route{Stack: graph.Stack{s.reading.frameOf(op)}, Holds: true, Owes: true}, true
		}
	}
	if task := s.task(); task != nil && c.inner.Task(task) != nil {
		return Route{Stack: graph.Stack{s.reading.frameOf(c.inner.Task(task).Op)}, Owes: true}, true
	}
	for _, at := range positions {
		if path := c.from(at); path != nil && (!found || path.Calls < best.Calls) {
			best, found = s.route(c, path), true
		}
	}
	if !found && s.unbounded() {
		return Route{Calls: anywhere}, true
	}
	return best, found
}

func (s *Shape) worksForAnother(c *Case) bool {
	return s.Await != nil && s.example.State != "" && c.Kind != graph.Pool && slices.ContainsFunc(s.Await.Cases(), func(own *Case) bool { return c.inner.WouldWake(own.inner) })
}

func (c *Case) from(at signals.Position) *signals.Path {
	path, seen := c.paths[at]
	if !seen {
		if p, ok := c.inner.From(at); ok {
			path = &p
		}
		c.paths[at] = path
	}
	return path
}

// maxOwed is how many calls may lie between a worker's frame and its Done.
const maxOwed = 2

func (s *Shape) route(c *Case, path *signals.Path) Route {
	r := Route{Stack: graph.Stack{s.reading.frameOf(path.Signal.Op)}, Calls: path.Calls, Framework: path.Signal.Func.Record.Path == "testing"}
	if r.Owes = path.Calls <= maxOwed && !path.Via.Async; path.Calls > 0 {
		r.Stack = append(r.Stack, s.reading.frameOf(path.Via))
	}
	if o := s.ownerOf(c, path.Signal.Op); path.Calls == 0 && o.field == c.owner.field {
		r.owner = o
	}
	if r.Holds = c.Kind == graph.Pool && r.Owes && path.Via.Deferred && !c.inner.Func.Record.Std; r.Holds { // whoever started it took the share
		r.Stack = graph.Stack{s.reading.frameOf(c.inner.Op)}
	}
	return r
}

// positions returns how far each frame has got. A goroutine without any frame is at the start of what its creator named.
func (s *Shape) positions() []signals.Position {
	if s.ahead != nil {
		return s.ahead
	}
	entered := false
	for i, at := range s.places {
		position := signals.Position{Func: at.fn, Entered: entered && len(at.ops) == 1, Parked: s.Await != nil && i == s.Await.frame}
		switch {
		case at.fn == nil || at.synthetic || s.Await != nil && i < s.Await.frame:
		case s.frames[i] == nil:
			s.ahead = append(s.ahead, position)
		case len(at.ops) == 0:
			position.Line = at.line
			s.ahead = append(s.ahead, position)
		default:
			for _, position.Op = range at.ops {
				s.ahead = append(s.ahead, position)
			}
		}
		entered = at.fn != nil || entered && at.synthetic
	}
	if len(s.ahead) == 0 && s.creator != nil {
		for _, op := range s.creator.ops {
			for _, f := range op.Callees {
				s.ahead = append(s.ahead, signals.Position{Func: f})
			}
		}
	}
	return s.ahead
}

// task returns the function that WaitGroup.Go has started the goroutine for, or nil.
func (s *Shape) task() *alias.Func {
	var outermost *alias.Func
	for i, f := range s.example.Stack {
		if strings.HasPrefix(f.Func, "sync.(*WaitGroup).Go.") {
			return outermost
		}
		outermost = cmp.Or(s.places[i].fn, outermost)
	}
	return nil
}

// unbounded reports whether the frames do not show what the goroutine will do: some are
// missing, it has only just begun or is about to end, or it still initializes the program.
func (s *Shape) unbounded() bool {
	g := s.example
	if len(g.Stack) == 0 || len(s.Calls) == 0 {
		return len(s.positions()) == 0 && g.Creator.Func != "" && g.Creator.Package() != "runtime" && (g.Running() || g.State == "")
	}
	return s.Blind || g.ID == 1 && !slices.ContainsFunc(g.Stack, func(f Frame) bool { return f.Func == "main.main" })
}

// An owner is the struct that has an awaited object as a field, in the terms of one shape.
type owner struct {
	field ident.Field
	clues []clue // the parameters that give its address
	bytes uint64
}

// ownerOf returns the owner of what an op of one of the shape's frames works on, if each has its own.
func (s *Shape) ownerOf(c *Case, op *alias.Op) (o owner) {
	frame := slices.IndexFunc(s.frames, func(a *activation) bool { return a != nil && a.fn == op.Func })
	target, ok := targetOf(op)
	if frame < 0 || !ok || slices.ContainsFunc(s.frames[frame+1:], func(a *activation) bool { return a != nil && a.fn == op.Func }) {
		return o
	}
	path := s.frames[frame].value(target).Path
	if o.field = path.Last().Field(); path.Last().Kind != ident.Down || !c.inner.OwnedBy(o.field.Owner) {
		return owner{}
	}
	within := s.reading.offsetOf(path.Parent())
	for i, a := range s.frames {
		for j := 0; a != nil && j < len(a.params); j++ {
			if param := s.reading.offsetOf(a.params[j].Path); param.base == within.base && !param.base.IsZero() && a.fn.Params[j] == outline.PointerParam {
				o.clues, o.bytes = append(o.clues, clue{i, j, param}), within.bytes
			}
		}
	}
	return o
}

func (o owner) address(g *Inferred) uint64 {
	for _, c := range o.clues {
		if address := g.places[c.frame].address(c.param, g.printed(c.frame)); address != 0 {
			return address - c.bytes + o.bytes
		}
	}
	return 0
}

// Instance returns the address of the struct that has what g waits for, or 0 if the dump does not show it.
func (c *Case) Instance(g *Inferred) uint64 { return c.owner.address(g) }

// Instance is the same for what g would signal.
func (r Route) Instance(g *Inferred) uint64 { return r.owner.address(g) }
