package main

import "sync"

type cache struct {
	mu    sync.RWMutex
	ready *sync.Cond
	items int
}

func (c *cache) load() {
	c.mu.Lock() // busy cond retake
	defer c.mu.Unlock()
	work()
}

func (c *cache) read(during func()) {
	c.mu.RLock() // readers
	defer c.mu.RUnlock()
	during()
}

func (c *cache) await() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.items == 0 {
		c.ready.Wait()
	}
}

func (c *cache) refresh(g gate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unlocked(func() { g.pass(); c.read(work) })
}

func (c *cache) unlocked(f func()) {
	c.mu.Unlock()
	defer c.mu.Lock()
	f()
}

func (c *cache) visit(locked bool, f func()) {
	if !locked {
		c.mu.Lock() // conditional
		defer c.mu.Unlock()
	}
	f()
}

type node struct {
	mu       sync.Mutex
	children []*node
}

func (n *node) walk(leaf func()) {
	n.mu.Lock() // tree
	defer n.mu.Unlock()
	for _, child := range n.children {
		child.walk(leaf)
	}
	leaf()
}

func pay(a, b *account) {
	if a.id > b.id {
		a, b = b, a
	}
	a.mu.Lock() // ordered
	defer a.mu.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	work()
}

func audit(accounts []*account) {
	for _, a := range accounts {
		a.mu.Lock() // loop sweep
		defer a.mu.Unlock()
	}
	work()
}

func numbered(n int) (accounts []*account) {
	for id := range n {
		accounts = append(accounts, &account{id: id})
	}
	return accounts
}

func init() {
	scenes["busy"] = func() {
		c := new(cache)
		start(c.load, c.load, c.load, func() { c.read(work) })
	}
	scenes["readers"] = func() {
		c := new(cache)
		read := func() { c.read(work) }
		start(read, read, c.load, read)
	}
	scenes["cond"] = func() {
		c := new(cache)
		c.ready = sync.NewCond(&c.mu)
		start(c.await, c.await, c.load, c.load)
		c.ready.Signal()
		settle()
	}
	scenes["retake"] = func() {
		g, c := make(gate), new(cache)
		together(g, func() { c.refresh(g) }, c.load)
	}
	scenes["conditional"] = func() {
		c := new(cache)
		start(func() { c.visit(false, work) }, func() { c.visit(true, c.load) })
	}
	scenes["tree"] = func() {
		leaf := new(node)
		branch := &node{children: []*node{leaf}}
		root := &node{children: []*node{branch}}
		start(func() { leaf.walk(work) }, func() { branch.walk(work) }, func() { root.walk(work) }, func() { root.walk(work) })
	}
	scenes["ordered"] = func() {
		a := numbered(5)
		for _, pair := range [][2]int{{4, 3}, {2, 3}, {2, 1}, {0, 1}, {0, 4}} {
			start(func() { pay(a[pair[0]], a[pair[1]]) })
		}
	}
	scenes["loop"] = func() {
		a := numbered(4)
		start(func() { audit(a[2:]) }, func() { audit(a) })
	}
	scenes["sweep"] = func() {
		a := numbered(4)
		start(func() { audit(a) }, func() { pay(a[0], a[1]) }, func() { pay(a[2], a[3]) })
	}
}
