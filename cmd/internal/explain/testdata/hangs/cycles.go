package main

import (
	"sync"

	"example.com/hangs/ledger"
)

var water, fire sync.Mutex

func glaze(g gate) {
	water.Lock() // kilns
	defer water.Unlock()
	g.pass()
	fire.Lock() // kilns
	defer fire.Unlock()
}

func bake(g gate) {
	fire.Lock() // kilns
	defer fire.Unlock()
	g.pass()
	water.Lock() // kilns
	defer water.Unlock()
}

func rinse() {
	water.Lock()
	defer water.Unlock()
}

type account struct {
	id      int
	mu      sync.Mutex
	balance int
}

//go:noinline
func Transfer(from, to *account, pause func()) {
	from.mu.Lock() // accounts neighbour
	pause()
	to.mu.Lock() // accounts neighbour
	from.balance--
	to.balance++
	to.mu.Unlock()
	from.mu.Unlock()
}

type crate[T any] struct {
	goods T
	sync.Mutex
}

//go:noinline
func (c *crate[T]) Swap(other *crate[T], g gate) {
	c.Lock() // generic
	g.pass()
	other.Lock() // generic
	c.goods, other.goods = other.goods, c.goods
	other.Unlock()
	c.Unlock()
}

type clerk struct {
	mu   sync.Mutex
	book ledger.Ledger
}

func (c *clerk) write(g gate) {
	c.mu.Lock() // packages
	defer c.mu.Unlock()
	g.pass()
	c.book.Add()
}

func (c *clerk) sign() {
	c.mu.Lock() // packages
	defer c.mu.Unlock()
}

func both(first, second sync.Locker, g gate) {
	first.Lock() // lockers
	defer first.Unlock()
	g.pass()
	second.Lock() // lockers
	defer second.Unlock()
}

type desk struct{ pen, ink sync.Mutex }

type jar struct{ mu sync.Mutex }

func decant(from, to *jar, g gate) {
	from.mu.Lock() // started
	defer from.mu.Unlock()
	g.pass()
	to.mu.Lock() // started
	defer to.mu.Unlock()
}

func decantBothWays() {
	g, a, b := make(gate), new(jar), new(jar)
	go func() {
		decant(a, b, g)
	}()
	go func() {
		decant(b, a, g)
	}()
	settle()
	together(g)
}

func init() {
	scenes["kilns"] = func() {
		g := make(gate)
		together(g, func() { glaze(g) }, func() { bake(g) })
		for range 1200 {
			go rinse()
		}
		settle()
	}
	scenes["accounts"] = func() {
		g, a, b, c := make(gate), new(account), new(account), new(account)
		together(g, func() { Transfer(a, b, g.pass) }, func() { Transfer(b, c, g.pass) }, func() { Transfer(c, a, g.pass) })
	}
	scenes["neighbour"] = func() {
		g, a, b := make(gate), new(account), new(account)
		start(func() { Transfer(new(account), new(account), work) })
		together(g, func() { Transfer(a, b, g.pass) }, func() { Transfer(b, a, g.pass) })
	}
	scenes["generic"] = func() {
		g, a, b := make(gate), new(crate[string]), new(crate[string])
		together(g, func() { a.Swap(b, g) }, func() { b.Swap(a, g) })
	}
	scenes["packages"] = func() {
		g, c := make(gate), new(clerk)
		c.book.Audit = func() { g.pass(); c.sign() }
		together(g, c.book.Close, func() { c.write(g) })
	}
	scenes["started"] = decantBothWays
	scenes["lockers"] = func() {
		g, d := make(gate), new(desk)
		together(g, func() { both(&d.pen, &d.ink, g) }, func() { both(&d.ink, &d.pen, g) })
	}
}
