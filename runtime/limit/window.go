package limit

import (
	"context"
	"math/bits"
	"sync"
	"time"
)

// A FixedWindow admits a fixed number of events in each window of the clock.
//
// Windows are counted from the Unix epoch, so a window of an hour starts on
// the hour and one of a day at midnight UTC. The count starts afresh at each
// boundary: up to twice the limit can pass in the moments around one. Use it
// for a quota that is defined that way, and a [TokenBucket] to smooth load.
type FixedWindow struct {
	limit  int
	length time.Duration
	pacer  pacer

	mu   sync.Mutex
	used int       // zero only before the first event
	end  time.Time // of the latest window seen, on the wall clock
}

// NewFixedWindow returns a limiter that admits limit events in each window.
// It panics unless both are positive.
func NewFixedWindow(limit int, window time.Duration) *FixedWindow {
	mustBePositive("NewFixedWindow", "limit", limit)
	mustBePositive("NewFixedWindow", "window", window)
	return &FixedWindow{limit: limit, length: window}
}

// Allow counts one event and reports whether the current window had room for it.
// It does not overtake callers of [FixedWindow.Wait].
func (w *FixedWindow) Allow() bool {
	return w.AllowAt(w.now())
}

// AllowAt is [FixedWindow.Allow] at a time that the caller supplies.
// A time in an earlier window counts against the latest window seen.
func (w *FixedWindow) AllowAt(now time.Time) bool {
	return !w.pacer.queued.Load() && w.take(now)
}

// Wait blocks until a window has room. Callers are served in the order they came.
// If ctx ends first, Wait returns its error and counts nothing.
func (w *FixedWindow) Wait(ctx context.Context) error {
	return w.pacer.wait(ctx, w)
}

func (w *FixedWindow) now() time.Time {
	now := time.Now()
	if isFake(now) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.end.Sub(now) > w.length {
			w.used = 0
		}
	}
	return now
}

func (w *FixedWindow) take(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.used == 0 || !now.Before(w.end) {
		mustBeMade(w.limit > 0, "FixedWindow")
		w.used, w.end = 0, now.Round(0).Add(w.length-w.offset(now))
	}
	if w.used == w.limit {
		return false
	}
	w.used++
	return true
}

func (w *FixedWindow) next() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.end
}

// offset returns how far now lies into its window. Time.Truncate counts from
// the year 1, and Time.UnixNano is undefined outside the years 1678 to 2262.
func (w *FixedWindow) offset(now time.Time) time.Duration {
	length := int64(w.length)
	seconds := now.Unix() % length
	if seconds < 0 {
		seconds += length
	}
	hi, lo := bits.Mul64(uint64(seconds), uint64(time.Second))
	return time.Duration((bits.Rem64(hi, lo, uint64(length)) + uint64(now.Nanosecond())) % uint64(length))
}
