// Package ordered is package stock repaired: the shelf's lock always comes first.
package ordered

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
	s.mu.Lock()
	defer s.mu.Unlock()
	s.books.Audit(func(total int) { ok = total == s.sold })
	return ok
}
