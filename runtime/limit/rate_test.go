package limit_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/limit"
)

const tick = time.Second

func at(ticks int) time.Time {
	return time.Unix(0, 0).Add(time.Duration(ticks) * tick)
}

// admitted returns how many of n calls at now pass.
func admitted(l limit.Limiter, now time.Time, n int) int {
	passed := 0
	for range n {
		if l.AllowAt(now) {
			passed++
		}
	}
	return passed
}

func TestAdmission(t *testing.T) {
	type step struct{ tick, calls, want int }
	bucket := func(options ...limit.BucketOption) limit.Limiter {
		return limit.NewTokenBucket(5, 1, 2*tick, options...)
	}
	window := func() limit.Limiter { return limit.NewFixedWindow(5, 10*tick) }
	for _, test := range []struct {
		name    string
		limiter limit.Limiter
		steps   []step
	}{
		{"a window bursts at its boundary", window(), []step{{9, 5, 5}, {9, 1, 0}, {10, 6, 5}, {19, 1, 0}}},
		{"a bucket does not", bucket(), []step{{9, 5, 5}, {10, 5, 0}}},
		{"a bucket refills up to its capacity", bucket(), []step{{0, 6, 5}, {1, 1, 0}, {2, 2, 1}, {10_002, 6, 5}}},
		{"a full bucket saves no fraction", bucket(), []step{{0, 1, 1}, {3, 5, 5}, {4, 1, 0}, {5, 1, 1}}},
		{"an empty start counts from the first time", bucket(limit.StartEmpty()), []step{{100, 1, 0}, {101, 1, 0}, {102, 2, 1}}},
		{"a late call earns nothing", bucket(), []step{{10, 4, 4}, {0, 2, 1}, {10, 1, 0}, {12, 2, 1}}},
		{"a late call reopens no window", window(), []step{{0, 5, 5}, {10, 4, 4}, {0, 2, 1}, {10, 1, 0}}},
		{"windows before the epoch", window(), []step{{-11, 6, 5}, {-10, 6, 5}, {-1, 1, 0}, {0, 1, 1}}},
		{"windows start at the epoch", limit.NewFixedWindow(1, 13*tick), []step{{1, 1, 1}, {12, 1, 0}, {13, 1, 1}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, s := range test.steps {
				if got := admitted(test.limiter, at(s.tick), s.calls); got != s.want {
					t.Errorf("at tick %d, %d of %d calls passed, want %d", s.tick, got, s.calls, s.want)
				}
			}
		})
	}
}

func TestAwkwardRateDoesNotDrift(t *testing.T) {
	b := limit.NewTokenBucket(10, 10, 13*time.Second, limit.StartEmpty())
	const periods = 10_000
	passed := 0
	for second := range 13*periods + 1 {
		passed += admitted(b, at(second), 2)
	}
	if passed != 10*periods {
		t.Errorf("%d passed in %d periods, want exactly %d", passed, periods, 10*periods)
	}
}

// Both the count and the time of a bucket's state overflow in this test.
func TestLongUseLosesNothing(t *testing.T) {
	const capacity = 1<<19 + 1000
	b := limit.NewTokenBucket(capacity, 1, tick)
	for _, day := range []int{0, 100} {
		var passed atomic.Int64
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { passed.Add(int64(admitted(b, at(day*86400), capacity/2+100))) })
		}
		wg.Wait()
		if passed.Load() != capacity {
			t.Errorf("%d passed on day %d, want %d", passed.Load(), day, capacity)
		}
	}
}

func TestCenturiesIdle(t *testing.T) {
	for _, l := range []limit.Limiter{limit.NewTokenBucket(5, 1<<30, time.Hour), limit.NewFixedWindow(5, time.Hour)} {
		for _, year := range []int{1, 1970, 2000, 2500, 9999} {
			if got := admitted(l, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), 6); got != 5 {
				t.Errorf("%T admitted %d in the year %d, want 5", l, got, year)
			}
		}
	}
}

func TestAlternatingTimestampsEarnOnce(t *testing.T) {
	b := limit.NewTokenBucket(3, 1, tick)
	passed := 0
	for i := range 1000 {
		passed += admitted(b, at(i%2), 1)
	}
	if passed != 4 {
		t.Errorf("%d passed, want 4", passed)
	}
}

func TestAdmissionBound(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		capacity, tokens, per, span := 1+r.IntN(10), 1+r.IntN(10), 1+r.IntN(20), r.IntN(100)
		bucket := limit.NewTokenBucket(capacity, tokens, time.Duration(per)*tick)
		if got, most := admittedInDisorder(bucket, seed, span), capacity+tokens*span/per; got > most || got < capacity {
			t.Errorf("seed %d: the bucket admitted %d, want %d to %d", seed, got, capacity, most)
		}
		window := limit.NewFixedWindow(capacity, time.Duration(per)*tick)
		if got, most := admittedInDisorder(window, seed, span), capacity*(span/per+1); got > most || got < capacity {
			t.Errorf("seed %d: the window admitted %d, want %d to %d", seed, got, capacity, most)
		}
	}
}

// admittedInDisorder calls l from several goroutines, at times that drift from 0 to span and often jump back.
func admittedInDisorder(l limit.Limiter, seed uint64, span int) int {
	const calls = 300
	var passed atomic.Int64
	var wg sync.WaitGroup
	for g := range uint64(4) {
		wg.Go(func() {
			r := rand.New(rand.NewPCG(seed, g+1))
			for i := range calls {
				passed.Add(int64(admitted(l, at(r.IntN(span*i/calls+1)), 1)))
			}
		})
	}
	wg.Wait()
	return int(passed.Load())
}

func TestEmptyBucketEarnsFromItsCreation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := limit.NewTokenBucket(5, 1, tick, limit.StartEmpty())
		time.Sleep(2 * tick)
		if got := []bool{b.Allow(), b.Allow(), b.Allow()}; !slices.Equal(got, []bool{true, true, false}) {
			t.Errorf("Allow = %v after two ticks", got)
		}
	})
}

// An outcome is how one call of Wait ended, and at which tick.
type outcome struct {
	tick int
	err  error
}

// waitInLine queues one Wait for each context, in order, on a limiter that has just run out.
func waitInLine(l limit.Limiter, contexts ...context.Context) []outcome {
	l.Allow()
	began := time.Now()
	outcomes := make([]outcome, len(contexts))
	var wg sync.WaitGroup
	for i, ctx := range contexts {
		wg.Go(func() {
			err := l.Wait(ctx)
			outcomes[i] = outcome{int(time.Since(began) / tick), err}
		})
		synctest.Wait()
	}
	wg.Wait()
	return outcomes
}

// eachLimiter runs test on fake time, with each kind of limiter set to one event in 10 ticks.
func eachLimiter(t *testing.T, test func(*testing.T, limit.Limiter)) {
	t.Run("bucket", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, limit.NewTokenBucket(1, 1, 10*tick)) })
	})
	t.Run("window", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, limit.NewFixedWindow(1, 10*tick)) })
	})
}

func TestWaitServesInOrderAndCancellationCostsNothing(t *testing.T) {
	eachLimiter(t, func(t *testing.T, l limit.Limiter) {
		patient := t.Context()
		hasty, cancel := context.WithTimeout(patient, 7*tick)
		defer cancel()
		got := waitInLine(l, hasty, patient, hasty, patient, patient)
		gaveUp := outcome{7, context.DeadlineExceeded}
		if want := []outcome{gaveUp, {10, nil}, gaveUp, {20, nil}, {30, nil}}; !slices.Equal(got, want) {
			t.Errorf("outcomes = %v, want %v", got, want)
		}
	})
}

func TestWaitWithEndedContextTakesNothing(t *testing.T) {
	eachLimiter(t, func(t *testing.T, l limit.Limiter) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := l.Wait(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("Wait = %v, want context.Canceled", err)
		}
		if !l.Allow() {
			t.Error("the cancelled Wait took the token")
		}
	})
}

func TestAllowDoesNotOvertakeWait(t *testing.T) {
	eachLimiter(t, func(t *testing.T, l limit.Limiter) {
		l.Allow()
		due := time.Now().Add(10 * tick)
		waited := start(func() error { return l.Wait(t.Context()) })
		if l.AllowAt(due) {
			t.Error("AllowAt took the waiter's token")
		}
		if err := <-waited; err != nil || !time.Now().Equal(due) {
			t.Errorf("Wait = %v at %v, want success at %v", err, time.Now(), due)
		}
	})
}

func TestAllowAtDoesNotAllocate(t *testing.T) {
	for _, l := range []limit.Limiter{limit.NewTokenBucket(1, 1, 2*tick), limit.NewFixedWindow(1, 2*tick)} {
		now := 0
		if n := testing.AllocsPerRun(100, func() { now++; l.AllowAt(at(now)) }); n != 0 {
			t.Errorf("%T.AllowAt allocates %v times", l, n)
		}
	}
}

func TestLimiterFromOutsideABubbleKeepsItsTime(t *testing.T) {
	for _, l := range []limit.Limiter{limit.NewTokenBucket(1, 1, time.Second), limit.NewFixedWindow(1, time.Second)} {
		for range 2 {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				for range 3 {
					if err := l.Wait(t.Context()); err != nil {
						t.Fatal(err)
					}
				}
				if d := time.Since(began); d < 2*time.Second || d > 3*time.Second {
					t.Errorf("three waits for a %T took %v", l, d)
				}
			})
			l.Allow()
		}
	}
}
