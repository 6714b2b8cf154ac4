// Package limit provides the standard guards against overload: a [Semaphore],
// a [Bulkhead] of semaphores, and the rate limits [TokenBucket] and [FixedWindow].
//
// Semaphores share the tracker of package lock. Their holders and waiters are
// in the wait-for graph, so a pool that has run dry is reported like a lock
// that is never released.
//
// Every type is safe for concurrent use and must be made by its constructor,
// which panics on a capacity, rate or window that is not positive.
package limit

import (
	"fmt"
	"time"
)

func mustBePositive[N int | time.Duration](constructor, argument string, n N) {
	if n <= 0 {
		panic(fmt.Sprintf("limit: %s: %s must be positive, got %v", constructor, argument, n))
	}
}

// mustBeMade refuses a zero value, which would otherwise admit everything.
func mustBeMade(made bool, kind string) {
	if !made {
		panic(fmt.Sprintf("limit: a %s must be made by New%[1]s", kind))
	}
}
