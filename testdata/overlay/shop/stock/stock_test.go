package stock

import "testing"

func TestBalanced(t *testing.T) {
	var s Shelf
	s.Sell(3)
	if !s.Balanced() {
		t.Error("the ledger disagrees with the shelf")
	}
}
