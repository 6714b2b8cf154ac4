package limit

import (
	"sync/atomic"
	"time"
)

// An epoch holds the state of a [TokenBucket] in one word, so that taking a
// token is one compare-and-swap; a mutex costs two, which is most of a call.
//
// The word has the time at which the bucket was last full, counted from origin,
// and the tokens taken since. When either no longer fits, after five hours or half
// a million tokens, the epoch is closed, and whoever sees that installs a successor.
type epoch struct {
	origin time.Time
	wall   bool   // origin has no monotonic reading
	before uint64 // tokens taken before this epoch; void once the bucket has been full in it
	state  atomic.Uint64
}

// The parts of an epoch's state, from the lowest bit.
const (
	maxCount  = 1<<19 - 1
	closed    = 1 << 19
	timeShift = 20
	maxTime   = 1<<(64-timeShift) - 1
)

func newEpoch(origin time.Time, taken uint64) *epoch {
	return &epoch{origin: origin, wall: origin == origin.Round(0), before: taken} //nolint:staticcheck // Equal ignores the reading
}

func (e *epoch) unpack(state uint64) (full time.Duration, taken uint64) {
	full, taken = time.Duration(state>>timeShift), state&maxCount
	if full == 0 {
		taken += e.before
	}
	return full, taken
}

// takeFirst returns the state after taking a token from a bucket that is full at the given time.
func takeFirst(state uint64, at time.Duration) uint64 {
	if at > maxTime {
		return state | closed
	}
	return uint64(at)<<timeShift | 1
}

// takeAnother returns the state after taking one more token.
func takeAnother(state uint64) uint64 {
	if state&maxCount == maxCount {
		return state | closed
	}
	return state + 1
}

// successor returns the epoch that goes on from a closed one; refilled says that the bucket is full at now.
func (e *epoch) successor(now time.Time, refilled bool) *epoch {
	if refilled && now.After(e.origin) {
		return newEpoch(now, 0)
	}
	full, taken := e.unpack(e.state.Load())
	return newEpoch(e.origin.Add(full), taken)
}

// sinceOnWall is now.Sub(e.origin). On the wall clock, Sub checks for overflow by
// adding its result back, which would double the cost of a call.
func (e *epoch) sinceOnWall(now time.Time) time.Duration {
	if seconds := now.Unix() - e.origin.Unix(); uint64(seconds) < 1<<32 {
		return time.Duration(seconds)*time.Second + time.Duration(now.Nanosecond()-e.origin.Nanosecond())
	}
	return now.Sub(e.origin)
}
