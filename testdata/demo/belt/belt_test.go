package belt

import "testing"

func TestCrackedPot(t *testing.T) {
	b := Start()
	b.Load("bowl")
	b.Load("cracked")
	if n := b.Stop(); n != 1 {
		t.Errorf("carried %d pots, want 1", n)
	}
}
