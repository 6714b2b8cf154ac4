package peers

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

func TestHealthyProgramLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t)
	defer lock.Configure(lock.LearnOrder(true), lock.Grace(time.Millisecond))()
	var outer lock.Mutex
	var inner lock.RWMutex
	var wg sync.WaitGroup
	outer.Lock()
	for range 8 {
		wg.Go(func() {
			outer.Lock()
			defer outer.Unlock()
			lock.InOrder(inner.RLocker(), new(lock.Mutex))()
		})
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond) // long enough to start the watchdog
	defer cancel()
	gaveUp := make(chan error)
	go func() { gaveUp <- outer.LockContext(ctx) }()
	if err := <-gaveUp; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got error %v", err)
	}
	lock.Snapshot()
	outer.Unlock()
	wg.Wait()
}
