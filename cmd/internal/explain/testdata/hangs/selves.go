package main

import (
	"fmt"
	"iter"
	"sync"
)

type shelf struct {
	once  sync.Once
	mu    sync.RWMutex
	items []string
}

func (s *shelf) size() int {
	s.mu.RLock() // stringer reread deferred deep
	defer s.mu.RUnlock()
	return len(s.items)
}

func (s *shelf) String() string { return fmt.Sprint(s.size(), " items") }

func (s *shelf) add(item string) {
	s.mu.Lock() // upgrade reread
	defer s.mu.Unlock()
	s.items = append(s.items, item)
}

func (s *shelf) complain() error {
	s.mu.Lock() // stringer
	defer s.mu.Unlock()
	return fmt.Errorf(
		"%v is too many",
		s,
	)
}

func (s *shelf) all() iter.Seq[string] {
	return func(yield func(string) bool) {
		s.mu.RLock() // upgrade
		defer s.mu.RUnlock()
		for _, item := range s.items {
			if !yield(item) {
				return
			}
		}
	}
}

func (s *shelf) double() {
	for item := range s.all() {
		s.add(item)
	}
}

func (s *shelf) count(g gate) int {
	s.mu.RLock() // reread
	defer s.mu.RUnlock()
	g.pass()
	return s.size()
}

func (s *shelf) clear() {
	s.mu.Lock() // deferred
	defer s.mu.Unlock()
	defer s.size()
	s.items = nil
}

func (s *shelf) dig(depth int) int {
	if depth == 0 {
		return s.size()
	}
	return s.dig(depth-1) + 1
}

func (s *shelf) search() int {
	s.mu.Lock() // deep
	defer s.mu.Unlock()
	return s.dig(110)
}

func (s *shelf) stock() {
	s.once.Do(s.restock) // once
}

func (s *shelf) restock() { s.stock() }

type pantry struct{ shelves map[string]*shelf }

func (p *pantry) tidy(name string) int {
	s := p.shelves[name]
	s.mu.Lock() // element
	defer s.mu.Unlock()
	return s.size()
}

func init() {
	scenes["stringer"] = func() { start(func() { new(shelf).complain() }) }
	scenes["upgrade"] = func() { start((&shelf{items: []string{"tea"}}).double) }
	scenes["deferred"] = func() { start(new(shelf).clear) }
	scenes["deep"] = func() { start(func() { new(shelf).search() }) }
	scenes["once"] = func() { start(new(shelf).stock) }
	scenes["element"] = func() {
		start(func() { (&pantry{map[string]*shelf{"top": {}}}).tidy("top") })
	}
	scenes["reread"] = func() {
		g, s := make(gate), new(shelf)
		together(g, func() { s.count(g) }, func() { s.add("tea") }, func() { s.size() })
	}
}
