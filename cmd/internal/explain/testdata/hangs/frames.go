package main

import (
	"os"
	"runtime/debug"
	"sync"
)

// These scenes have frames that are easy to misread.

type chest struct{ mu sync.Mutex }

func (c *chest) peek()          { c.mu.Lock(); c.mu.Unlock() }
func (c *chest) itself() *chest { return c }

func (c *chest) chained() {
	c.mu.Lock() // callline
	defer c.mu.Unlock()
	func() {
		c.itself().
			peek() // callline
	}() // callline
}

// swap calls a closure on the spot, whose captured variable is then printed as its first argument.
//
//go:noinline
func swap(from, to *chest, between func()) {
	func(c *chest) {
		c.mu.Lock() // spot
		defer c.mu.Unlock()
		between()
		to.mu.Lock() // spot nospot
		defer to.mu.Unlock()
	}(from)
}

//go:noinline
func (c *chest) store() {
	c.mu.Lock() // nospot
	work()
	c.mu.Unlock()
}

type sluice struct {
	outer, inner sync.Mutex
	level        *sync.Cond
}

func (s *sluice) await() {
	s.inner.Lock()
	s.outer.Lock() // retaken
	s.level.Wait() // retaken
	s.outer.Unlock()
	s.inner.Unlock()
}

func (s *sluice) raise() {
	s.inner.Lock() // retaken
	s.level.Signal()
	s.outer.Lock() // retaken
	s.outer.Unlock()
	s.inner.Unlock()
}

func locals() {
	var left, right sync.Mutex
	g := make(gate)
	together(g, func() {
		left.Lock() // locals
		g.pass()
		right.Lock() // locals
	}, func() {
		right.Lock() // locals
		g.pass()
		left.Lock() // locals
	})
}

var forks [5]sync.Mutex

func dine(seat int, g gate) {
	forks[seat].Lock() // table
	g.pass()
	forks[(seat+1)%len(forks)].Lock() // table
}

type urn[K comparable] struct{ mu sync.Mutex }

func (j *urn[K]) size() { j.mu.Lock(); j.mu.Unlock() }

func (j *urn[K]) put(K) {
	j.mu.Lock() // wrapper
	defer j.mu.Unlock()
	j.size() // wrapper
}

var anyUrn interface{ put(string) } = new(urn[string])

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) bump() {
	t.mu.Lock() // panicked
	t.counts["x"]++
	t.mu.Unlock()
}

// clear leaks the lock too, but never runs.
func (t *tally) clear(really bool) {
	t.mu.Lock()
	if !really {
		return
	}
	t.mu.Unlock()
}

// reopen hands the lock to the goroutine that it starts.
func (c *chest) reopen() {
	c.mu.Lock()
	go func() { // handed
		defer c.mu.Unlock()
		work() // handed
	}()
}

func init() {
	scenes["handed"] = func() { c := new(chest); c.reopen(); start(c.peek) }
	scenes["callline"] = func() { start(new(chest).chained) }
	scenes["spot"] = func() {
		a, b, g := new(chest), new(chest), make(gate)
		together(g, func() { swap(a, b, g.pass) }, func() { swap(b, a, g.pass) })
	}
	scenes["nospot"] = func() { a, b := new(chest), new(chest); start(b.store, func() { swap(a, b, func() {}) }) }
	scenes["retaken"] = func() { s := new(sluice); s.level = sync.NewCond(&s.inner); start(s.await, s.raise) }
	scenes["locals"] = locals
	scenes["table"] = func() {
		g := make(gate)
		for seat := range forks {
			go dine(seat, g)
			settle()
		}
		together(g)
	}
	scenes["wrapper"] = func() { start(func() { anyUrn.put("jam") }) }
	scenes["panicked"] = func() {
		t := new(tally)
		start(func() {
			defer func() { recover(); os.Stdout.Write(debug.Stack()) }()
			t.bump()
		}, t.bump)
	}
}
