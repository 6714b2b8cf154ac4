package here

import (
	"runtime"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

func TestIDAgreesWithTheRuntime(t *testing.T) {
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() {
			want := sys.OwnHeader().ID
			for range 200 {
				if got := ID(); got != want {
					t.Errorf("goroutine %d is said to be %d", want, got)
				}
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
}
