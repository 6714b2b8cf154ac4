// Package stock has a cycle that passes through a dependency's lock: Sell takes
// the shelf's lock and then the ledger's, and Balanced the other way round.
package stock

import (
	"sync"

	"example.com/ledger"
)

// A Shelf counts what it has sold, and keeps a ledger of it.
type Shelf struct {
	mu    sync.Mutex
	sold  int
	books ledger.Ledger
}

// Sell records a sale.
func (s *Shelf) Sell(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sold += n
	s.books.Add(n)
}

// Balanced reports whether the ledger agrees with the shelf.
func (s *Shelf) Balanced() (ok bool) {
	s.books.Audit(func(total int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		ok = total == s.sold
	})
	return ok
}
