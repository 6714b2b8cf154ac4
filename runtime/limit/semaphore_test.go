package limit_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/limit"
)

type usage struct{ inFlight, free, waiting int }

func checkUsage(t *testing.T, s *limit.Semaphore, want usage) {
	t.Helper()
	if got := (usage{s.InFlight(), s.Free(), s.Waiting()}); got != want {
		t.Errorf("usage = %+v, want %+v", got, want)
	}
}

func mustAcquire(t *testing.T, s *limit.Semaphore) (release func()) {
	t.Helper()
	release, err := s.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func nothing() error { return nil }

func mustNotRun(t *testing.T) func() error {
	return func() error {
		t.Error("the function ran without a permit")
		return nil
	}
}

// start runs call in a goroutine of the current bubble until it ends or blocks.
func start(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	synctest.Wait()
	return result
}

func panicOf(f func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestDoReleasesOnReturnAndOnPanic(t *testing.T) {
	s := limit.NewSemaphore(3)
	do := func(f func() error) error { return s.Do(t.Context(), f) }
	for _, form := range []func(func() error) error{do, s.TryDo} {
		failure := errors.New("failure")
		err := form(func() error {
			checkUsage(t, s, usage{1, 2, 0})
			return failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v, want the function's error", err)
		}
		if got := panicOf(func() { _ = form(func() error { panic("boom") }) }); got != "boom" {
			t.Errorf("panic = %q, want the function's", got)
		}
		checkUsage(t, s, usage{0, 3, 0})
	}
}

func TestTryDoFailsFast(t *testing.T) {
	s := limit.NewSemaphore(1, limit.Name("db"))
	defer mustAcquire(t, s)()
	err := s.TryDo(mustNotRun(t))
	if !errors.Is(err, limit.ErrFull) || err.Error() != `limit: no permit is free in "db"` {
		t.Errorf("TryDo = %v, want ErrFull with the name", err)
	}
}

func TestReleaseIsIdempotent(t *testing.T) {
	s := limit.NewSemaphore(2)
	defer mustAcquire(t, s)()
	release := mustAcquire(t, s)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(release)
	}
	wg.Wait()
	checkUsage(t, s, usage{1, 1, 0})
}

func TestFirstComeFirstServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := limit.NewSemaphore(1)
		release := mustAcquire(t, s)
		served := make(chan int)
		for i := range 5 {
			start(func() error { return s.Do(t.Context(), func() error { served <- i; return nil }) })
		}
		checkUsage(t, s, usage{1, 0, 5})
		release()
		checkUsage(t, s, usage{1, 0, 4}) // handed over, never free
		if err := s.TryDo(mustNotRun(t)); !errors.Is(err, limit.ErrFull) {
			t.Errorf("TryDo = %v, want ErrFull", err)
		}
		if got := []int{<-served, <-served, <-served, <-served, <-served}; !slices.IsSorted(got) {
			t.Errorf("served in the order %v", got)
		}
	})
}

func TestBoundedQueue(t *testing.T) {
	for bound := range 3 {
		synctest.Test(t, func(t *testing.T) {
			s := limit.NewSemaphore(1, limit.MaxWaiting(bound))
			defer mustAcquire(t, s)()
			for range bound {
				start(func() error { return s.Do(t.Context(), nothing) })
			}
			if err := s.Do(t.Context(), mustNotRun(t)); !errors.Is(err, limit.ErrFull) {
				t.Errorf("Do = %v behind %d waiters, want ErrFull", err, bound)
			}
			checkUsage(t, s, usage{1, 0, bound})
		})
	}
}

func TestEndedContextTakesNothing(t *testing.T) {
	s := limit.NewSemaphore(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Do(ctx, mustNotRun(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("Do = %v, want context.Canceled", err)
	}
	if release, err := s.Acquire(ctx); release != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("Acquire = %v, want no release func and context.Canceled", err)
	}
	checkUsage(t, s, usage{0, 1, 0})
}

// A lateContext ends without closing Done, as a context looks to a waiter that
// was handed its permit at the very moment of cancellation.
type lateContext struct {
	context.Context
	ended atomic.Bool
}

func (c *lateContext) Err() error {
	if c.ended.Load() {
		return context.Canceled
	}
	return nil
}

func TestCancellationLosesNoWakeUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := limit.NewSemaphore(1)
		release := mustAcquire(t, s)
		early, cancel := context.WithCancel(t.Context())
		late := &lateContext{Context: t.Context()}
		first := start(func() error { return s.Do(early, mustNotRun(t)) })
		second := start(func() error { return s.Do(late, mustNotRun(t)) })
		third := start(func() error { return s.Do(t.Context(), nothing) })
		cancel()
		synctest.Wait()
		checkUsage(t, s, usage{1, 0, 2})
		late.ended.Store(true)
		release()
		if got, want := []error{<-first, <-second, <-third}, []error{context.Canceled, context.Canceled, nil}; !slices.Equal(got, want) {
			t.Errorf("results = %v, want %v", got, want)
		}
		checkUsage(t, s, usage{0, 1, 0})
	})
}

func TestPermitsAreConservedUnderCancellation(t *testing.T) {
	for seed := range uint64(30) {
		capacity := 1 + int(seed%4)
		s := limit.NewSemaphore(capacity, limit.MaxWaiting(int(seed%7)))
		var inside atomic.Int64
		work := func() error {
			if n := inside.Add(1); n > int64(capacity) {
				t.Errorf("seed %d: %d holders of %d permits", seed, n, capacity)
			}
			runtime.Gosched()
			inside.Add(-1)
			return nil
		}
		var wg sync.WaitGroup
		for g := range uint64(8) {
			wg.Go(func() { useAtRandom(t, s, rand.New(rand.NewPCG(seed, g)), work) })
		}
		wg.Wait()
		checkUsage(t, s, usage{0, capacity, 0})
	}
}

func useAtRandom(t *testing.T, s *limit.Semaphore, r *rand.Rand, work func() error) {
	for range 100 {
		ctx, cancel := context.WithCancel(t.Context())
		if r.IntN(2) == 0 {
			go cancel()
		}
		if err := useOnce(ctx, s, r, work); err != nil && !errors.Is(err, limit.ErrFull) && !errors.Is(err, context.Canceled) {
			t.Errorf("unexpected error: %v", err)
		}
		cancel()
	}
}

func useOnce(ctx context.Context, s *limit.Semaphore, r *rand.Rand, work func() error) error {
	switch r.IntN(3) {
	case 0:
		return s.Do(ctx, work)
	case 1:
		return s.TryDo(work)
	}
	release, err := s.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	return work()
}

func TestBadArgumentsAreRefused(t *testing.T) {
	type key string
	one := map[key]int{"drive": 1}
	for want, construct := range map[string]func(){
		"NewSemaphore: capacity must be positive, got 0":                                 func() { limit.NewSemaphore(0) },
		"NewSemaphore: FailFast names compartments of a Bulkhead; use MaxWaiting(0)":     func() { limit.NewSemaphore(1, limit.FailFast("a")) },
		"MaxWaiting: n must not be negative, got -1":                                     func() { limit.MaxWaiting(-1) },
		"NewBulkhead: the number of compartments must be positive, got 0":                func() { limit.NewBulkhead[key](nil) },
		`NewBulkhead: the capacity of "bilge" must be positive, got -2`:                  func() { limit.NewBulkhead(map[key]int{"bilge": -2}) },
		`NewBulkhead: FailFast names "drive" of type string, which is not a compartment`: func() { limit.NewBulkhead(one, limit.FailFast("drive")) },
		"a Semaphore must be made by NewSemaphore":                                       func() { _ = new(limit.Semaphore).TryDo(nil) },
		"a TokenBucket must be made by NewTokenBucket":                                   func() { new(limit.TokenBucket).Allow() },
		"a FixedWindow must be made by NewFixedWindow":                                   func() { new(limit.FixedWindow).Allow() },
		"NewTokenBucket: capacity must be positive, got -1":                              func() { limit.NewTokenBucket(-1, 1, time.Second) },
		"NewTokenBucket: tokens must be positive, got 0":                                 func() { limit.NewTokenBucket(1, 0, time.Second) },
		"NewTokenBucket: per must be positive, got -1s":                                  func() { limit.NewTokenBucket(1, 1, -time.Second) },
		"NewFixedWindow: limit must be positive, got 0":                                  func() { limit.NewFixedWindow(0, time.Second) },
		"NewFixedWindow: window must be positive, got 0s":                                func() { limit.NewFixedWindow(1, 0) },
	} {
		if got := panicOf(construct); got != "limit: "+want {
			t.Errorf("panic = %q, want %q", got, "limit: "+want)
		}
	}
}

func TestUncontendedDoDoesNotAllocate(t *testing.T) {
	if here.QuickID() == 0 {
		t.Skip("the portable path allocates")
	}
	s, ctx := limit.NewSemaphore(1), t.Context()
	do := func() {
		if err := s.Do(ctx, nothing); err != nil {
			t.Fatal(err)
		}
	}
	if n := testing.AllocsPerRun(100, do); n != 0 {
		t.Errorf("Do allocates %v times", n)
	}
}
