package signals_test

import (
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

const conn = `
type Conn struct { done, other chan bool; slots chan struct{}; peer *Conn; wg sync.WaitGroup }
func dial() *Conn { return &Conn{done: make(chan bool), other: make(chan bool), slots: make(chan struct{}, 1)} }
func (c *Conn) end() { close(c.done) }
var known = dial()
`

// solved returns the program of conn and source, and a way to its functions.
func solved(t *testing.T, source string) (*alias.Program, func(name string) *alias.Func) {
	t.Helper()
	r := buildtest.Source(t, conn+source)
	p := alias.New(map[string]*record.Record{r.Path: r})
	for _, id := range r.Outlines.Funcs.Keys() {
		p.Func(id)
	}
	p.Solve()
	return p, func(name string) *alias.Func {
		return p.Func(summary.FuncID{Type: ident.TypeID{Pkg: r.Path}, Name: name})
	}
}

// TestWhoWorksForAnotherInstance asks whether waiter would have woken helper, each at its first wait.
func TestWhoWorksForAnotherInstance(t *testing.T) {
	const waiter = "func waiter(c *Conn) { c.done <- true }\n"
	for name, test := range map[string]struct {
		source string
		other  bool
	}{
		"the other end of the channel": {"func helper(c *Conn) { <-c.done }", true},
		"another channel":              {"func helper(c *Conn) { <-c.other; <-c.done }", false},
		// One goroutine serves every Conn in turn, and will come to the waiter's.
		"other-instance is wrong": {"func helper(c *Conn) { for { <-c.done; *c = *c.peer } }", true},
	} {
		p, function := solved(t, waiter+test.source)
		index := signals.New(p)
		if got := index.Case(&function("waiter").Ops[0]).WouldWake(index.Case(&function("helper").Ops[0])); got != test.other {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhoCanDropARequest(t *testing.T) {
	const server = `
var jobs = make(chan *Conn, 1)
func serve() { for c := range jobs { c.end() } }
`
	const waiter = "func waiter() { c := dial(); jobs <- c; <-c.done }\n"
	for name, test := range map[string]struct {
		source string
		drops  int
	}{
		"nobody":               {waiter, 0},
		"a drain":              {waiter + "func clear() { for range jobs {} }", 1},
		"a drain and restart":  {waiter + "func clear() { for range jobs {}; go serve() }", 1},
		"a drain that answers": {waiter + "func clear() { for c := range jobs { go c.end() } }", 0},
		"no request":           {"func waiter() { known.other <- true; <-known.done }\nfunc clear() { <-known.other }", 0},
		// What is sent is another Conn than the one that is awaited.
		"sent-request is wrong": {"func waiter() { jobs <- dial(); <-known.done }\nfunc clear() { for range jobs {} }", 1},
	} {
		p, function := solved(t, server+test.source)
		wait := function("waiter").First(func(op *alias.Op) bool { return op.Kind == outline.Recv })
		if drops := signals.New(p).Case(wait).Drops(); len(drops) != test.drops {
			t.Errorf("%s: %d receives drop it", name, len(drops))
		}
	}
}

// TestWhoCanSignal asks whether a goroutine that is about to call helper can end the first wait of waiter.
func TestWhoCanSignal(t *testing.T) {
	const receive = "func waiter(c *Conn) { <-c.done }\n"
	const take = "func waiter(c *Conn) { c.slots <- struct{}{} }\n"
	const join = "func waiter(c *Conn) { c.wg.Wait() }\n"
	for name, test := range map[string]struct {
		source string
		can    bool
	}{
		"directly":              {receive + "func helper(c *Conn) { c.done <- true }", true},
		"another channel":       {receive + "func helper(c *Conn) { close(c.other) }", false},
		"the same direction":    {receive + "func helper(c *Conn) { <-c.done }", false},
		"by a goroutine":        {receive + "func helper() { go known.end() }", true},
		"by a stored func":      {receive + "var hooks = map[int]func(){0: known.end}\nfunc helper() { for _, f := range hooks { f() } }", true},
		"by a sent func":        {receive + "var jobs = make(chan func())\nfunc post() { jobs <- known.end }\nfunc helper() { (<-jobs)() }", true},
		"by an embedded type":   {receive + "type ender interface{ end() }\ntype wrap struct{ ender }\nvar e ender = wrap{struct{ *Conn }{known}}\nfunc helper() { e.end() }", true},
		"out of a sync.Map":     {receive + "var m sync.Map\nfunc put() { m.Store(1, known) }\nfunc helper() { v, _ := m.Load(1); v.(interface{ end() }).end() }", true},
		"by a type parameter":   {receive + "func each[T interface{ end() }](x T) { x.end() }\nfunc helper() { each(known) }", true},
		"under a Once":          {receive + "var once sync.Once\nfunc helper() { once.Do(known.end) }", true},
		"a filled parameter":    {receive + "func add(m map[int]chan bool) { m[0] = known.done }\nfunc helper() { m := map[int]chan bool{}; add(m); close(m[0]) }", true},
		"a new object":          {receive + "func helper() { go dial().end() }", false},
		"a remade channel":      {"func waiter(c *Pipe) { <-c.ch }\ntype Pipe struct{ ch chan int }\nfunc (c *Pipe) end() { close(c.ch) }\nfunc helper(c *Pipe) { c.ch = make(chan int); go c.end() }", false},
		"a new or old object":   {receive + "func get(b bool) *Conn { if b { return known }; return dial() }\nfunc helper(b bool) { get(b).end() }", true},
		"an old one, rewrapped": {receive + "type job struct{ ch chan bool }\nfunc (j *job) end() { close(j.ch) }\nfunc helper() { (&job{known.done}).end() }", true},
		"its own share":         {take + "func helper(c *Conn) { c.slots <- struct{}{}; defer func() { <-c.slots }() }", false},
		"another's share":       {take + "func helper(c *Conn) { <-c.slots }", true},
		"its own worker":        {join + "func helper(c *Conn) { c.wg.Add(1); go func() { c.wg.Done() }() }", false},
		"a negative Add":        {join + "func helper(c *Conn) { c.wg.Add(-1) }", true},
		// Here the rules are wrong: the new Conn leads to an old one, and the share is taken only sometimes.
		"new-object is wrong": {receive + "func helper() { c := dial(); c.peer = known; c.peer.end() }", false},
		"own-share is wrong":  {take + "func helper(c *Conn, b bool) { if b { c.slots <- struct{}{} }; <-c.slots }", false},
	} {
		p, function := solved(t, test.source)
		c := signals.New(p).Case(&function("waiter").Ops[0])
		if _, can := c.FromCall(function("helper")); can != test.can || !c.Closed() {
			t.Errorf("%s: can signal: %v, list complete: %v", name, can, c.Closed())
		}
	}
}
