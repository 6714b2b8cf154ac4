package glaze

import (
	"sync"
	"testing"
	"time"
)

func TestClosingTime(t *testing.T) {
	b := Open()
	var evening sync.WaitGroup
	evening.Go(func() {
		time.Sleep(10 * time.Millisecond)
		b.Close()
	})
	b.Glaze("jug")
	evening.Wait()
	if b.Glaze("cup") {
		t.Error("a closed booth took a pot")
	}
}
