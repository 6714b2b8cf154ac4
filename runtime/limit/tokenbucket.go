package limit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/bucket"
)

// A TokenBucket admits bursts up to its capacity, and a steady rate beyond.
//
// Whatever the order of the timestamps it is given, and however many
// goroutines use it, it admits at most capacity + rate × span events, where
// span runs from the earliest timestamp to the latest. It refills when asked,
// in exact integer arithmetic, and takes no lock.
type TokenBucket struct {
	rate    bucket.Rate
	epoch   atomic.Pointer[epoch] // nil until the first call
	pacer   pacer
	created time.Time
	missing uint64 // tokens that it lacks at the start
}

// A BucketOption configures a [TokenBucket].
type BucketOption func(*bucketConfig)

type bucketConfig struct {
	empty bool
}

// StartEmpty makes a bucket start with no tokens. It earns from its creation,
// or, if [TokenBucket.AllowAt] is called first, from the time given there.
func StartEmpty() BucketOption {
	return func(c *bucketConfig) { c.empty = true }
}

// NewTokenBucket returns a full bucket that holds up to capacity tokens and
// earns tokens of them, evenly, in every period per.
// It panics unless all three are positive.
func NewTokenBucket(capacity, tokens int, per time.Duration, options ...BucketOption) *TokenBucket {
	mustBePositive("NewTokenBucket", "capacity", capacity)
	mustBePositive("NewTokenBucket", "tokens", tokens)
	mustBePositive("NewTokenBucket", "per", per)
	b := &TokenBucket{rate: bucket.NewRate(capacity, tokens, per), created: time.Now()}
	var c bucketConfig
	for _, option := range options {
		option(&c)
	}
	if c.empty {
		b.missing = uint64(capacity)
	}
	return b
}

// Allow takes a token and reports whether there was one.
// It does not overtake callers of [TokenBucket.Wait].
func (b *TokenBucket) Allow() bool {
	return b.AllowAt(b.now())
}

// AllowAt is [TokenBucket.Allow] at a time that the caller supplies.
// A time that comes out of order earns nothing twice, but may spend what is left.
func (b *TokenBucket) AllowAt(now time.Time) bool {
	return !b.pacer.queued.Load() && b.take(now)
}

// Wait blocks until it has taken a token. Callers are served in the order they came.
// If ctx ends first, Wait returns its error, and the token goes to the next in line.
func (b *TokenBucket) Wait(ctx context.Context) error {
	return b.pacer.wait(ctx, b)
}

func (b *TokenBucket) now() time.Time {
	b.start(b.created)
	now := time.Now()
	if isFake(now) {
		b.rewind(now)
	}
	return now
}

// rewind goes on from a time that lies before the bucket's history, with the
// tokens that it had.
func (b *TokenBucket) rewind(now time.Time) {
	e := b.epoch.Load()
	full, taken := e.unpack(e.state.Load())
	// What has been taken beyond the capacity was earned first, so that time has been.
	latest := e.origin.Add(full).Add(b.rate.Due(max(taken, 1) - 1))
	if now.Before(latest) && time.Now().Before(latest) {
		b.epoch.CompareAndSwap(e, newEpoch(now, min(taken, b.rate.Capacity())))
	}
}

// start starts the bucket's clock, unless it runs already. The constructor
// cannot, because a supplied time may lie decades to either side of its own.
func (b *TokenBucket) start(now time.Time) {
	if b.epoch.Load() == nil {
		mustBeMade(b.rate != bucket.Rate{}, "TokenBucket")
		b.epoch.CompareAndSwap(nil, newEpoch(now, b.missing))
	}
}

func (b *TokenBucket) take(now time.Time) bool {
	for {
		e := b.epoch.Load()
		if e == nil {
			b.start(now)
			continue
		}
		old := e.state.Load()
		full, taken := e.unpack(old)
		var elapsed time.Duration
		if e.wall {
			elapsed = e.sinceOnWall(now)
		} else {
			elapsed = now.Sub(e.origin)
		}
		elapsed = max(elapsed, full) - full
		var next uint64
		switch refilled := b.rate.Full(taken, elapsed); {
		case old&closed != 0:
			b.epoch.CompareAndSwap(e, e.successor(now, refilled))
			continue
		case refilled:
			next = takeFirst(old, full+elapsed)
		case b.rate.HasToken(taken, elapsed):
			next = takeAnother(old)
		default:
			return false
		}
		if e.state.CompareAndSwap(old, next) && next&closed == 0 {
			return true
		}
	}
}

func (b *TokenBucket) next() time.Time {
	e := b.epoch.Load()
	full, taken := e.unpack(e.state.Load())
	return e.origin.Add(full).Add(b.rate.Due(taken))
}
