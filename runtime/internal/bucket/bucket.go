// Package bucket is the arithmetic of a token bucket.
//
// It throttles the tracker's reports and is the core of limit.TokenBucket.
// The build overlay compiles it inside GOROOT, below a patched package sync,
// so it takes no lock and reads no clock: callers bring both.
package bucket

import (
	"math/bits"
	"time"
)

// A Bucket holds up to a fixed number of tokens and earns more as time passes.
// It is not safe for concurrent use.
//
// Its level is exactly whole + part/per tokens. Keeping the remainder as an
// integer is what stops a rate such as 10 per 13 s from drifting.
type Bucket struct {
	capacity uint64
	tokens   uint64 // earned in each period
	per      uint64 // the period, in nanoseconds

	whole uint64 // at most capacity
	part  uint64 // less than per, and zero when the bucket is full

	latest  time.Time // never moves back, so no interval is paid for twice
	started bool
}

// New returns a full bucket that earns tokens in every period per.
// All three arguments must be positive.
func New(capacity, tokens int, per time.Duration) Bucket {
	return Bucket{capacity: uint64(capacity), tokens: uint64(tokens), per: uint64(per), whole: uint64(capacity)}
}

// AllowAt advances the bucket to now and takes a token if there is one.
func (b *Bucket) AllowAt(now time.Time) bool {
	b.Advance(now)
	return b.Take()
}

// Advance adds what was earned between the latest time seen and now.
// The first time seen starts the clock. An earlier time earns nothing.
func (b *Bucket) Advance(now time.Time) {
	if !b.started {
		b.latest, b.started = now, true
		return
	}
	if elapsed := now.Sub(b.latest); elapsed > 0 {
		b.latest = now
		b.earn(uint64(elapsed))
	}
}

// earn works in 128 bits, where neither centuries nor large rates overflow.
func (b *Bucket) earn(elapsed uint64) {
	hi, lo := bits.Mul64(elapsed, b.tokens)
	lo, carry := bits.Add64(lo, b.part, 0)
	hi += carry
	roomHi, roomLo := bits.Mul64(b.capacity-b.whole, b.per)
	switch {
	case hi > roomHi || hi == roomHi && lo >= roomLo:
		b.whole, b.part = b.capacity, 0
	case hi == 0 && lo < b.per: // spares the division
		b.part = lo
	default:
		earned, part := bits.Div64(hi, lo, b.per)
		b.whole, b.part = b.whole+earned, part
	}
}

// Take removes a token and reports whether there was one.
func (b *Bucket) Take() bool {
	if b.whole == 0 {
		return false
	}
	b.whole--
	return true
}

// Drain empties the bucket.
func (b *Bucket) Drain() {
	b.whole, b.part = 0, 0
}

// Started reports whether the bucket has seen a time.
func (b *Bucket) Started() bool {
	return b.started
}

// Next returns the earliest time at which the bucket has a token,
// no earlier than the latest time it has seen.
func (b *Bucket) Next() time.Time {
	if b.whole > 0 {
		return b.latest
	}
	missing := b.per - b.part
	return b.latest.Add(time.Duration((missing + b.tokens - 1) / b.tokens))
}
