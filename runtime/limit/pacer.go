package limit

import (
	"context"
	"sync"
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

// A meter is the arithmetic of a rate limit.
type meter interface {
	// AllowAt counts one event at now, if the limit permits.
	AllowAt(now time.Time) bool
	// Next returns when AllowAt, having just refused, will admit again.
	Next() time.Time
}

// A pacer makes a meter safe for concurrent use and lets callers queue for it.
//
// Only the first waiter watches the clock, and it is counted at the moment it
// is admitted. Reserving ahead would be simpler, but then a cancellation has to
// be refunded, and waiters that wake late pass together, beyond the bound.
type pacer struct {
	mu      sync.Mutex
	meter   meter
	waiters queue
}

func (p *pacer) allowAt(now time.Time) bool {
	p.mu.Lock()
	allowed := p.waiters.len() == 0 && p.meter.AllowAt(now)
	p.mu.Unlock()
	return allowed
}

func (p *pacer) wait(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.allowAt(time.Now()) {
		return nil
	}
	w := p.join()
	defer p.leave(w)
	select {
	case <-w.turn:
		return p.waitAsFirst(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pacer) waitAsFirst(ctx context.Context) error {
	for ctx.Err() == nil {
		next, admitted := p.admitFirst()
		if admitted {
			return nil
		}
		select {
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (p *pacer) admitFirst() (next time.Time, admitted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.meter.AllowAt(time.Now()) {
		return time.Time{}, true
	}
	return p.meter.Next(), false
}

func (p *pacer) join() *waiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.waiters.join()
	if p.waiters.first() == w {
		close(w.turn)
	}
	return w
}

func (p *pacer) leave(w *waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasFirst := p.waiters.first() == w
	p.waiters.leave(w)
	if next := p.waiters.first(); wasFirst && next != nil {
		close(next.turn)
	}
}
