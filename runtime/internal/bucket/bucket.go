// Package bucket is the arithmetic of a token bucket.
//
// It throttles the tracker's reports and is the core of limit.TokenBucket.
// The build overlay compiles it inside GOROOT, below a patched package sync,
// so it takes no lock and reads no clock: callers bring both.
//
// A bucket's level is never stored. Its state is the time at which it was last
// seen full and the number of tokens taken since, and every question compares
// two exact 128-bit products. So nothing is rounded, which is what stops a rate
// such as 10 per 13 s from drifting, and no interval can be paid for twice.
package bucket

import (
	"math"
	"math/bits"
	"time"
)

// A Rate is the fixed part of a bucket. Its methods take the tokens taken and
// the time elapsed since the bucket was last full; neither may be negative.
type Rate struct {
	capacity uint64
	tokens   uint64 // earned in each period
	per      uint64 // the period, in nanoseconds
}

// NewRate returns the rate of a bucket that earns tokens in every period per.
// All three arguments must be positive.
func NewRate(capacity, tokens int, per time.Duration) Rate {
	return Rate{uint64(capacity), uint64(tokens), uint64(per)}
}

// Capacity returns how many tokens a full bucket has.
func (r *Rate) Capacity() uint64 { return r.capacity }

// Full reports whether the bucket has earned back all that was taken.
func (r *Rate) Full(taken uint64, elapsed time.Duration) bool {
	earnedHi, earnedLo := bits.Mul64(uint64(elapsed), r.tokens)
	takenHi, takenLo := bits.Mul64(taken, r.per)
	return earnedHi > takenHi || earnedHi == takenHi && earnedLo >= takenLo
}

// HasToken reports whether one more token can be taken.
func (r *Rate) HasToken(taken uint64, elapsed time.Duration) bool {
	return taken < r.capacity || r.Full(taken+1-r.capacity, elapsed)
}

// Due returns the least elapsed time at which HasToken is true.
func (r *Rate) Due(taken uint64) time.Duration {
	if taken < r.capacity {
		return 0
	}
	hi, lo := bits.Mul64(taken+1-r.capacity, r.per)
	if hi >= r.tokens {
		return math.MaxInt64
	}
	due, remainder := bits.Div64(hi, lo, r.tokens)
	return time.Duration(min(due, math.MaxInt64-1) + min(remainder, 1))
}

// A Bucket is a token bucket that is not safe for concurrent use.
type Bucket struct {
	rate  Rate
	full  time.Time
	taken uint64 // zero only before the first call
}

// New returns a full bucket with the rate that [NewRate] describes.
func New(capacity, tokens int, per time.Duration) Bucket {
	return Bucket{rate: NewRate(capacity, tokens, per)}
}

// AllowAt takes a token if there is one at the time now.
func (b *Bucket) AllowAt(now time.Time) bool {
	switch elapsed := max(now.Sub(b.full), 0); {
	case b.rate.Full(b.taken, elapsed):
		b.full, b.taken = now, 1
	case b.rate.HasToken(b.taken, elapsed):
		b.taken++
	default:
		return false
	}
	return true
}
