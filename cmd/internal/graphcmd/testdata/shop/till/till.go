// Package till sells from a shelf.
package till

import (
	"sync"

	"example.com/shop/stock"
)

type Till struct {
	mu    sync.Mutex
	coins int
	Shelf stock.Shelf
}

func (t *Till) Sell() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Shelf.Take()
	t.coins++
}

func (t *Till) Refund() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Shelf.Put()
	t.coins--
}

func (t *Till) Count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.coins
}
