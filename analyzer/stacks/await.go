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
	owner   owner
	reading *Reading
	paths   map[signals.Position]*signals.Path
}

// addAwait needs only the frames. The objects, which need the whole program, are found on demand.
func (s *Shape) addAwait() {
	g := s.example
	if s.op == opOther && g.State == "" && s.user == 0 && len(s.places) > 0 && s.places[0].fits { // debug=1 hides the runtime's frames
		var waits []*alias.Op
		for _, o := range []op{opSelect, opSend, opReceive} {
			if ops := waitsOn(s.places[0], o); len(ops) > 0 && ops[0].Line == s.places[0].line {
				s.op, waits = o, append(waits, ops...)
			}
		}
		if at := *s.places[0]; waits != nil && s.frames[0] != nil {
			at.ops = waits
			s.places[0], s.frames[0].place = &at, &at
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
			last := w.cases[len(w.cases)-1]
			last.owner = w.shape.ownerOf(last, c.Op)
		}
	}
	for _, op := range w.ops {
		add(r.index().Case(op))
	}
	// A pool that only frees a share when somebody gives up is drained all the same.
	if slices.ContainsFunc(w.cases, func(c *Case) bool { return c.Kind == graph.Pool }) {
		w.cases = slices.DeleteFunc(w.cases, func(c *Case) bool { return c.inner.GivesUp() })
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
	target, _ := targetOf(c.Op)
	if variable := target.Path.Root().Name; c.Comm.Name == "" && target.Path.Kind() == ident.Local && target.Path.Depth() == 0 && variable != "" {
		return variable[strings.LastIndexByte(variable, '.')+1:]
	}
	return cmp.Or(c.Comm.Name, "a channel")
}

// targetOf returns the channel of an op, or the receiver of its call.
func targetOf(op *alias.Op) (summary.Value, bool) {
	site := siteOf(op)
	switch {
	case site == nil:
	case op.Comm != nil && len(site.Effects) == op.Comm.Cases:
		return site.Effects[op.Index-slices.IndexFunc(op.Func.Ops, func(o alias.Op) bool { return o.Site == op.Site })].Target, true
	case op.Comm == nil && site.Effects[0].Call != nil && len(site.Effects[0].Call.Args) > 0:
		return site.Effects[0].Call.Args[0], true
	}
	return summary.Value{}, false
}

// Closed reports whether only goroutines can end the wait, and only by the lines that the source shows.
func (c *Case) Closed() bool { return c.inner.Closed() }

// Timed reports whether a timer can end the wait.
func (c *Case) Timed() bool { return c.inner.Open == signals.Timed }

// Local reports whether the waiting function has made the object itself.
func (c *Case) Local() bool { return c.inner.Local() }

// Sends reports whether the wait is a send.
func (c *Case) Sends() bool { return c.inner.Verb == signals.Send }
