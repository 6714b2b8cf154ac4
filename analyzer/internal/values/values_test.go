package values_test

import (
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
)

const pool = `
type Pool struct { mu sync.Mutex; conns []*Conn; first *Conn }
type Conn struct { mu sync.Mutex; pool *Pool; onClose func(); cond *sync.Cond }
func (p *Pool) put() {}
func newConn(p *Pool) *Conn { return &Conn{pool: p} }
`

func TestWhatStoresShow(t *testing.T) {
	t.Parallel()
	for source, want := range map[string][]string{
		"": {"field Conn.pool points back [assuming back-pointer]"},
		"func (p *Pool) Add() { p.conns = append(p.conns, newConn(p)) }":                               {"field Conn.pool points back [assuming mutual-pointer]"},
		"func Odd(p *Pool) *Pool { return &Pool{conns: []*Conn{newConn(p)}} }":                         {"!points back"},
		"func (c *Conn) Move(to *Pool) { c.pool = to }":                                                {"!points back"},
		"func (c *Conn) Init() { c.onClose = c.pool.put }":                                             {"field Conn.onClose is given Pool.put"},
		"func (c *Conn) Init() { c.cond = sync.NewCond(&c.mu) }":                                       {"field Conn.cond is given Conn.mu"},
		"func set(c *Conn, f func()) { c.onClose = f }\nfunc Init(c *Conn, p *Pool) { set(c, p.put) }": {"field Conn.onClose is given Pool.put"},
	} {
		buildtest.Wants(t, buildtest.Printed(t, buildtest.Source(t, pool+source), ""), want...)
	}
}

func TestALockHasOnePathHoweverItIsReached(t *testing.T) {
	t.Parallel()
	const helpers = "func (p *Pool) head() *Conn { return p.first }\ntype View Pool\n"
	for _, lock := range []string{
		"p.first.mu.Lock()",
		"p.head().mu.Lock()",
		"m := &p.first.mu; m.Lock()",
		"var l sync.Locker = &p.first.mu; l.Lock()",
		"take := p.first.mu.Lock; take()",
		"newConn(p).pool.first.mu.Lock()",
		"(*View)(p).first.mu.Lock()",
		"func() { p.first.mu.Lock() }()",
	} {
		r := buildtest.Source(t, pool+helpers+"func F(p *Pool) { "+lock+"; p.first.mu.Unlock() }")
		printed, _, _ := strings.Cut(buildtest.Printed(t, r, "F"), "\n\n")
		buildtest.Wants(t, lock+"\n"+printed, "takes p.first.mu", "holds p.first.mu", "!returns", "!assum")
	}
}
