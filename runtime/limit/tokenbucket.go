package limit

import (
	"context"
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/bucket"
)

// A TokenBucket admits bursts up to its capacity, and a steady rate beyond.
//
// Whatever the order of the timestamps it is given, and however many
// goroutines use it, it admits at most capacity + rate × span events, where
// span runs from the earliest timestamp to the latest. It refills when asked,
// in exact integer arithmetic, and runs no goroutine.
type TokenBucket struct {
	pacer   pacer
	tokens  bucket.Bucket // guarded by pacer.mu
	created time.Time
	started sync.Once
}

// A BucketOption configures a [TokenBucket].
type BucketOption func(*TokenBucket)

// StartEmpty makes a bucket start with no tokens. It earns from its creation,
// or, if [TokenBucket.AllowAt] is called first, from the time given there.
func StartEmpty() BucketOption {
	return func(b *TokenBucket) { b.tokens.Drain() }
}

// NewTokenBucket returns a full bucket that holds up to capacity tokens and
// earns tokens of them, evenly, in every period per.
// It panics unless all three are positive.
func NewTokenBucket(capacity, tokens int, per time.Duration, options ...BucketOption) *TokenBucket {
	mustBePositive("NewTokenBucket", "capacity", capacity)
	mustBePositive("NewTokenBucket", "tokens", tokens)
	mustBePositive("NewTokenBucket", "per", per)
	b := &TokenBucket{tokens: bucket.New(capacity, tokens, per), created: time.Now()}
	b.pacer.meter = &b.tokens
	for _, option := range options {
		option(b)
	}
	return b
}

// Allow takes a token and reports whether there was one.
// It does not overtake callers of [TokenBucket.Wait].
func (b *TokenBucket) Allow() bool {
	b.startAtCreation()
	return b.pacer.allowAt(time.Now())
}

// AllowAt is [TokenBucket.Allow] at a time that the caller supplies.
// A time before the latest one seen earns nothing, but may spend what is there.
func (b *TokenBucket) AllowAt(now time.Time) bool {
	return b.pacer.allowAt(now)
}

// Wait blocks until it has taken a token. Callers are served in the order they came.
// If ctx ends first, Wait returns its error, and the token goes to the next in line.
func (b *TokenBucket) Wait(ctx context.Context) error {
	b.startAtCreation()
	return b.pacer.wait(ctx)
}

// startAtCreation starts the bucket's clock for a caller on real time. The
// constructor cannot, because a supplied time may lie decades to either side.
func (b *TokenBucket) startAtCreation() {
	b.started.Do(func() {
		b.pacer.mu.Lock()
		defer b.pacer.mu.Unlock()
		if !b.tokens.Started() {
			b.tokens.Advance(b.created)
		}
	})
}
