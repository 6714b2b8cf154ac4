package stacks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An Await is a wait for anything but a lock.
type Await struct {
	// Stack starts at the user's call, also where the goroutine is parked deeper in a pool's library.
	Stack graph.Stack
	// Nil says that the channel is nil, and Forever that it is a select without cases. Neither needs source.
	Nil, Forever bool

	shape *Shape
	frame int
	ops   []*alias.Op
	cases []*Case
}

// A Case is one way in which an [Await] can end.
type Case struct {
	Name string // as the source spells it
	Kind graph.LockKind

	inner   *signals.Case
	reading *Reading
	paths   map[signals.Position]*signals.Path
}

// addAwait needs only the frames. The objects, which need the whole program, are found on demand.
func (s *Shape) addAwait() {
	g := s.example
	if s.op == opOther && g.State == "" && s.user == 0 && len(s.places) > 0 && s.places[0].fits { // debug=1 hides the runtime's frames
		for _, o := range []op{opSelect, opSend, opReceive} {
			if ops := waitsOn(s.places[0], o); len(ops) > 0 && ops[0].Line == s.places[0].line {
				s.op, s.places[0].ops = o, ops
			}
		}
	}
	if s.op < opCond || g.State != "" && !s.blocked(g) {
		return
	}
	w := &Await{Stack: s.Calls, Nil: strings.HasSuffix(g.State, "(nil chan)"), Forever: s.op == opSleep, shape: s, frame: s.user}
	for i := s.user + 1; i < len(s.places) && s.user < len(g.Stack); i++ {
		if at := s.places[i]; len(at.ops) == 1 && at.ops[0].Role().Waits() && at.ops[0].Callee.Type.Pkg == g.Stack[s.user].Package() && s.inPool(i) {
			w.frame, w.Stack = i, s.callsFrom(i)
		}
	}
	if w.frame < len(s.frames) && s.frames[w.frame] != nil {
		w.ops = s.frames[w.frame].ops
	}
	s.Await = w
}

// inPool reports whether the frames within frame i are all of one library, and wait there for a share.
func (s *Shape) inPool(i int) bool {
	inner := s.example.Stack[s.user:i]
	return !slices.ContainsFunc(inner, func(f Frame) bool { return f.Package() != inner[0].Package() }) &&
		(inner[0].Package() != known.SQL || inner[0].Name() == "(*DB).conn")
}

// index reads all the code that can have run: the user's, with only those tests that have
// frames; each package's initializers; and all that these and the frames can call.
func (r *Reading) index() *signals.Index {
	if r.signals == nil {
		r.readRoots()
	}
	if grew := r.alias.Solve(); grew || r.signals == nil {
		r.signals = signals.New(r.alias)
	}
	return r.signals
}

func (r *Reading) readRoots() {
	for _, path := range slices.Sorted(maps.Keys(r.records)) {
		r.alias.Func(summary.FuncID{Type: ident.TypeID{Pkg: path}, Name: "init"})
	}
	for _, pkg := range r.own {
		for file, spans := range pkg.Outlines.Files.All() {
			for _, span := range spans {
				if !summary.IsTestFile(file) {
					r.alias.Func(span.Func)
				}
			}
		}
	}
}

// Cases returns the ways in which the wait can end, or none if the source does not show them.
func (w *Await) Cases() []*Case {
	if w.cases != nil || len(w.ops) == 0 {
		return w.cases
	}
	r := w.shape.reading
	add := func(c *signals.Case) {
		if c != nil {
			name := nameOf(c)
			if maker := c.Maker(); maker != nil { // a parameter's name says little
				name += " (made at " + r.frameOf(maker).Short() + ")"
			}
			w.cases = append(w.cases, &Case{Name: name, Kind: kindOf(c), inner: c, reading: r, paths: map[signals.Position]*signals.Path{}})
		}
	}
	for _, op := range w.ops {
		if add(r.index().Case(op)); op.Role().Waits() && (op.Callee.Type.Pkg != known.SQL || strings.HasSuffix(op.Callee.Name, "Context") || op.Callee.Name == "BeginTx" || op.Callee.Name == "Conn") {
			add(r.index().Context(op))
		}
	}
	return w.cases
}

func kindOf(c *signals.Case) graph.LockKind {
	switch {
	case c.Verb == signals.Join:
		return graph.WaitGroup
	case c.Open == signals.Shut && c.Pool(), c.Verb == signals.Acquire, c.Verb == signals.Borrow:
		return graph.Pool
	}
	return graph.Signal
}

func nameOf(c *signals.Case) string {
	text := ""
	if site := siteOf(c.Op); site != nil {
		text = site.At.Text
	}
	if c.Comm == nil {
		if c.Callee.Type.Pkg == known.SQL {
			return "the connection pool of " + text[:max(strings.LastIndexByte(text, '.'), 0)]
		}
		return cmp.Or(text[:max(strings.LastIndexByte(text, '.'), 0)], text)
	}
	for _, verb := range []string{"send on ", "receive from ", "range "} {
		if name, ok := strings.CutPrefix(text, verb); ok {
			return name
		}
	}
	return cmp.Or(c.Comm.Name, "a channel")
}

// Closed reports whether only goroutines can end the wait, and only by the lines that the source shows.
func (c *Case) Closed() bool { return c.inner.Closed() }

// Timed reports whether a timer can end the wait.
func (c *Case) Timed() bool { return c.inner.Open == signals.Timed }

// Sends reports whether the wait is a send.
func (c *Case) Sends() bool { return c.inner.Verb == signals.Send }

// A Step is a line that does something to an awaited object.
type Step struct {
	Verb string // such as "closes"
	At   graph.Frame
	// Standard says that the line is in the standard library.
	Standard bool

	fn *alias.Func
}

var verbs = map[signals.Verb]string{
	signals.Send: "sends on", signals.Receive: "receives from", signals.Close: "closes", signals.Cancel: "cancels", signals.Done: "counts off",
	signals.Spawn: "starts a task of", signals.Wake: "signals", signals.Acquire: "takes from", signals.Release: "gives back to", signals.Stop: "stops", signals.Reset: "resets",
}

func (r *Reading) step(a *signals.Act) Step {
	return Step{verbs[a.Verb], r.frameOf(a.Op), a.Func.Record.Std, a.Func}
}

func (r *Reading) frameOf(op *alias.Op) graph.Frame {
	line := op.Line
	if op.Comm != nil {
		line = op.Comm.Line
	}
	return r.frame(funcName(op.Func.ID), op.Func.File, line)
}

func funcName(id summary.FuncID) string {
	name, numbers, nested := strings.Cut(id.Name, "$")
	if name, _, _ = strings.Cut(name, "#"); nested {
		name += ".func" + strings.ReplaceAll(numbers, "$", ".")
	}
	return strings.TrimPrefix(id.Type.Name+"."+name, ".")
}

func (c *Case) steps(acts []*signals.Act) (steps []Step) {
	for _, a := range acts {
		steps = append(steps, c.reading.step(a))
	}
	return steps
}

// Signals returns the lines that can end the wait.
func (c *Case) Signals() []Step { return c.steps(c.inner.Signals) }

// Takers returns the lines that take a share of a pool.
func (c *Case) Takers() []Step { return c.steps(c.inner.Takers()) }

// Causes returns the lines that can leave the wait without an end: they stop its timer, or set its channel to nil.
func (c *Case) Causes() (steps []Step) {
	if c.inner.Spent != nil {
		return c.steps([]*signals.Act{c.inner.Spent})
	}
	for _, o := range c.inner.Nils() {
		steps = append(steps, Step{Verb: "clears", At: c.reading.frame(funcName(o.ID), c.reading.alias.Func(o.ID).File, o.Line)})
	}
	return steps
}

// Spent reports whether the wait is for a timer that has just been stopped.
func (c *Case) Spent() bool { return c.inner.Spent != nil }

// Runs reports whether the shape has a frame of the function that has the step.
func (s *Shape) Runs(step Step) bool {
	return slices.ContainsFunc(s.places, func(at *place) bool { return at.fn == step.fn })
}

// Own returns the innermost frame outside the standard library, or else the innermost of all.
func (s *Shape) Own() graph.Frame {
	if i := slices.IndexFunc(s.example.Stack, isUsers); i >= 0 {
		return s.calls[i]
	}
	return s.Calls.Site()
}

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
}

// anywhere is the length of a route that nothing shows.
const anywhere = 1 << 20

// Signals returns the shortest route by which a goroutine of the shape could end a wait.
func (s *Shape) Signals(c *Case) (best Route, found bool) {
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
	if r.Holds = c.Kind == graph.Pool && r.Owes && path.Via.Deferred && !c.inner.Act.Func.Record.Std; r.Holds { // whoever started it took the share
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
