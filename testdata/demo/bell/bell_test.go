package bell

import "testing"

func TestListen(*testing.T) {
	b := New()
	go b.Ring()
	b.Listen()
}
