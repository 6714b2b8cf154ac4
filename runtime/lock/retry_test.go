package lock_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

// noJitter makes every sleep as long as it can be.
type noJitter struct{}

func (noJitter) Uint64() uint64 { return math.MaxUint64 }

// collide has two sides take two locks in opposite orders, each backing out if
// its second is busy, and returns their errors. It runs on a fake clock.
func collide(t *testing.T, jitter func(side uint64) rand.Source) (errs [2]error) {
	synctest.Test(t, func(t *testing.T) {
		var locks [2]lock.Mutex
		var wg sync.WaitGroup
		for side := range uint64(2) {
			wg.Go(func() {
				errs[side] = lock.Retry(t.Context(), func() error { return backOut(&locks[side], &locks[1-side]) },
					lock.Jitter(jitter(side)), lock.MaxAttempts(50))
			})
		}
		wg.Wait()
	})
	return errs
}

func backOut(first, second *lock.Mutex) error {
	if !first.TryLock() {
		return lock.ErrDeadlock
	}
	defer first.Unlock()
	defer time.Sleep(5 * time.Millisecond)
	time.Sleep(5 * time.Millisecond)
	if !second.TryLock() {
		return lock.ErrDeadlock
	}
	second.Unlock()
	return nil
}

func TestJitterEndsLivelock(t *testing.T) {
	for _, err := range collide(t, func(uint64) rand.Source { return noJitter{} }) {
		if wantError(t, err, lock.ErrDeadlock); err != nil && !strings.Contains(err.Error(), "after attempt 50") {
			t.Errorf("without jitter: %v", err)
		}
	}
	for seed := range uint64(100) {
		if errs := collide(t, func(side uint64) rand.Source { return rand.NewPCG(seed, side) }); errs != [2]error{} {
			t.Errorf("seed %d: %v", seed, errs)
		}
	}
}

// sleeps returns how long Retry sleeps between attempts that all fail.
func sleeps(t *testing.T, options ...lock.RetryOption) (slept []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		last := time.Now()
		wantError(t, lock.Retry(t.Context(), func() error {
			slept, last = append(slept, time.Since(last)), time.Now()
			return context.DeadlineExceeded
		}, options...), context.DeadlineExceeded)
	})
	return slept[1:]
}

func TestBackoffDoublesToItsCap(t *testing.T) {
	got := sleeps(t, lock.Backoff(10, 50), lock.Jitter(noJitter{}), lock.MaxAttempts(6))
	if want := []time.Duration{9, 19, 39, 49, 49}; !slices.Equal(got, want) {
		t.Errorf("slept %v, want %v", got, want)
	}
}

func TestJitterIsFull(t *testing.T) {
	got := sleeps(t, lock.Backoff(time.Second, time.Second), lock.Jitter(rand.NewPCG(1, 1)), lock.MaxAttempts(500))
	if least, most := slices.Min(got), slices.Max(got); least > 20*time.Millisecond || most < 980*time.Millisecond || most >= time.Second {
		t.Errorf("slept from %v to %v, want all of a second", least, most)
	}
}

func TestRetryStops(t *testing.T) {
	broken, attempts := errors.New("broken"), 0
	fail := func() error { attempts++; return broken }
	if wantError(t, lock.Retry(t.Context(), fail), broken); attempts != 1 {
		t.Errorf("%d attempts at a final error", attempts)
	}

	ctx, cancel := context.WithCancel(t.Context())
	err := lock.Retry(ctx, fail, lock.RetryIf(func(error) bool { cancel(); return true }))
	wantError(t, err, broken)
	wantError(t, err, context.Canceled)
	if wantError(t, lock.Retry(ctx, fail), context.Canceled); attempts != 2 {
		t.Errorf("%d attempts, want none once the context is done", attempts)
	}
}

func TestRetryRecoversFromDeadlock(t *testing.T) {
	watch(t, lock.LearnOrder(true))
	var locks [2]lock.Mutex
	var wg sync.WaitGroup
	meet := barrier(2)
	for side := range locks {
		meetOnce := sync.OnceFunc(meet)
		wg.Go(func() {
			wantError(t, lock.Retry(t.Context(), func() error {
				locks[side].Lock()
				defer locks[side].Unlock()
				meetOnce()
				return visit(t.Context(), &locks[1-side], true)
			}), nil)
		})
	}
	receive(t, start(wg.Wait))
}

func TestBadOptionsPanic(t *testing.T) {
	for want, f := range map[string]func(){
		"lock: Backoff(0s, 1s)":  func() { lock.Backoff(0, time.Second) },
		"lock: Backoff(2s, 1s)":  func() { lock.Backoff(2*time.Second, time.Second) },
		"lock: MaxAttempts(0)":   func() { lock.MaxAttempts(0) },
		"lock: RetryIf(nil)":     func() { lock.RetryIf(nil) },
		"lock: Jitter(nil)":      func() { lock.Jitter(nil) },
		"lock: StallAfter(-1s)":  func() { lock.StallAfter(-time.Second) },
		"lock: Grace(0s)":        func() { lock.Grace(0) },
		"lock: ExitOnReport(-1)": func() { lock.ExitOnReport(-1) },
	} {
		if got := panicOf(f); !strings.HasPrefix(got, want) {
			t.Errorf("the panic is %q, want %q", got, want)
		}
	}
}

func TestZeroOptionsChangeNothing(t *testing.T) {
	defer lock.Configure(lock.Option{})()
	err := lock.Retry(t.Context(), func() error { return lock.ErrDeadlock }, lock.RetryOption{}, lock.MaxAttempts(1))
	wantError(t, err, lock.ErrDeadlock)
}
