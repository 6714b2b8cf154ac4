package limit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Limiter admits events at a bounded rate. [TokenBucket] and [FixedWindow] implement it.
type Limiter interface {
	// Allow reports whether one event may happen now, and counts it if so.
	Allow() bool
	// AllowAt is Allow with the time supplied by the caller.
	AllowAt(now time.Time) bool
	// Wait blocks until one event may happen, or returns the error of ctx.
	Wait(ctx context.Context) error
}

// A meter is the arithmetic of a rate limit. It is safe for concurrent use.
type meter interface {
	// now reads the clock.
	now() time.Time
	// take counts one event at now, if the limit permits.
	take(now time.Time) bool
	// next returns when take, having just refused, will admit again.
	next() time.Time
}

// isFake reports whether a reading of the clock is from a synctest bubble. Each
// bubble starts in the year 2000, so for a limiter from outside, or from an earlier
// bubble, the clock has gone back, and it would wait for years.
func isFake(now time.Time) bool { return now == now.Round(0) } //nolint:staticcheck // Equal ignores the monotonic reading

// A pacer lets callers queue for a meter.
//
// Only the first waiter watches the clock, and it is counted at the moment it
// is admitted. Reserving ahead would be simpler, but then a cancellation has to
// be refunded, and waiters that wake late pass together, beyond the bound.
type pacer struct {
	mu      sync.Mutex
	waiters queue
	queued  atomic.Bool // whether there are waiters, for those who would overtake them
}

func (p *pacer) wait(ctx context.Context, m meter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !p.queued.Load() && m.take(m.now()) {
		return nil
	}
	w := p.join()
	defer p.leave(w)
	select {
	case <-w.turn:
		return waitAsFirst(ctx, m)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func waitAsFirst(ctx context.Context, m meter) error {
	for ctx.Err() == nil {
		if m.take(m.now()) {
			return nil
		}
		select {
		case <-time.After(time.Until(m.next())):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (p *pacer) join() *waiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.waiters.join()
	if !p.queued.Swap(true) {
		close(w.turn)
	}
	return w
}

func (p *pacer) leave(w *waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasFirst := p.waiters.first() == w
	p.waiters.leave(w)
	if next := p.waiters.first(); next == nil {
		p.queued.Store(false)
	} else if wasFirst {
		close(next.turn)
	}
}
