package lock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Retry calls attempt until it succeeds, fails for good, or ctx is done. An
// attempt is repeated if its error is [ErrDeadlock], or is
// [context.DeadlineExceeded] from a deadline of its own. Before it returns
// either, it must release what it took.
//
// Between attempts Retry sleeps for a random time below a limit that doubles,
// from 1 ms up to 1 s. Two goroutines that gave up together would otherwise
// come back together, and could collide for ever.
//
// When Retry itself gives up, its error wraps the last attempt's, and ctx's if
// that was the reason.
func Retry(ctx context.Context, attempt func() error, options ...RetryOption) error {
	mustHave(ctx)
	p := retryPolicy{first: time.Millisecond, longest: time.Second, random: rand.Int64N, retryable: gaveUp}
	for _, o := range options {
		if o.apply != nil {
			o.apply(&p)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for n, limit := 1, p.first; ; n, limit = n+1, limit+min(limit, p.longest-limit) {
		err := attempt()
		switch {
		case err == nil || !p.retryable(err):
			return err
		case n == p.attempts:
			return fmt.Errorf("lock: giving up after attempt %d: %w", n, err)
		case !sleep(ctx, time.Duration(p.random(int64(limit)))):
			return fmt.Errorf("lock: %w after attempt %d: %w", ctx.Err(), n, err)
		}
	}
}

func gaveUp(err error) bool {
	return errors.Is(err, ErrDeadlock) || errors.Is(err, context.DeadlineExceeded)
}

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

type retryPolicy struct {
	first, longest time.Duration
	// attempts is zero for no limit.
	attempts  int
	random    func(below int64) int64
	retryable func(error) bool
}

// A RetryOption changes how [Retry] repeats. The zero value changes nothing.
type RetryOption struct{ apply func(*retryPolicy) }

// Backoff sets the limit of the first sleep, and the highest that it doubles to.
// It panics unless 0 < first <= longest.
func Backoff(first, longest time.Duration) RetryOption {
	if first <= 0 || longest < first {
		panic(fmt.Sprintf("lock: Backoff(%v, %v): want 0 < first <= longest", first, longest))
	}
	return RetryOption{func(p *retryPolicy) { p.first, p.longest = first, longest }}
}

// MaxAttempts makes Retry give up after n attempts. It panics unless n is positive.
func MaxAttempts(n int) RetryOption {
	if n <= 0 {
		panic(fmt.Sprintf("lock: MaxAttempts(%d): want at least 1", n))
	}
	return RetryOption{func(p *retryPolicy) { p.attempts = n }}
}

// RetryIf replaces the test of which errors deserve another attempt.
// It panics if retryable is nil.
func RetryIf(retryable func(error) bool) RetryOption {
	if retryable == nil {
		panic("lock: RetryIf(nil): want a func")
	}
	return RetryOption{func(p *retryPolicy) { p.retryable = retryable }}
}

// Jitter draws the sleeps from source, so that a test can repeat them. Calls of
// Retry that run at the same time need a source each. It panics if source is nil.
func Jitter(source rand.Source) RetryOption {
	if source == nil {
		panic("lock: Jitter(nil): want a source")
	}
	return RetryOption{func(p *retryPolicy) { p.random = rand.New(source).Int64N }}
}
