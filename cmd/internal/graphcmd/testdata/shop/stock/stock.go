// Package stock keeps the shelves.
package stock

import (
	"reflect"
	"sync"
)

type Shelf struct {
	mu   sync.Mutex
	pots int
}

func (s *Shelf) Take() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pots--
}

func (s *Shelf) Put() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pots++
}

// Audit calls a method by name, which no analysis can follow.
func (s *Shelf) Audit(auditor any, method string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reflect.ValueOf(auditor).MethodByName(method).Call(nil)
}
