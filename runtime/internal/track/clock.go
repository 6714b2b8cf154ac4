package track

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// never is a time on the tracker's clock.
const never = math.MaxInt64

// The tracker's clock leaves out the time for which the whole process was
// paused, by Ctrl-Z, a debugger or a frozen container. Nobody could have released
// a lock then, so it is no evidence of a hang.
//
// Nothing announces a pause, but it makes a timer late. So while the alarm is
// set it ticks, and the clock stands still whenever a tick is overdue.
const (
	tickEvery = int64(50 * time.Millisecond)
	// lateness is how late a tick may be in a process that runs.
	lateness = int64(100 * time.Millisecond)
)

// A clock is read by anybody, and changed by one goroutine at a time.
type clock struct {
	paused atomic.Int64
	// limit is the time at which it stands still, or zero.
	limit atomic.Int64
}

var awake clock

// uptime returns the time in nanoseconds, also in a synctest bubble.
func uptime() int64 { return awake.at(sys.Now()) }

// at returns the clock's time, given the real one.
func (c *clock) at(real int64) int64 {
	sys.Hide()
	limit, t := c.limit.Load(), real-c.paused.Load()
	sys.Show()
	if limit != 0 {
		return min(t, limit)
	}
	return t
}

// tick sets the clock going again, until the next tick, which is due in that
// long or never, is overdue.
func (c *clock) tick(real, next int64) {
	t, limit := c.at(real), int64(0)
	if next != never {
		limit = t + next + lateness
	}
	sys.Hide()
	c.paused.Store(real - t)
	c.limit.Store(limit)
	sys.Show()
}

// A moment is a time on the clock, rounded up to 17 ms so as to fit any word. Two
// can be compared if they are less than a year apart. Zero is none.
type moment uint32

const momentShift = 24

func momentOf(t int64) moment { return max(moment(t>>momentShift+1), 1) }

// until returns how long it is at least from m to a time, which is negative if
// m is later.
func (m moment) until(t int64) time.Duration {
	return time.Duration(int32(moment(t>>momentShift)-m)) << momentShift
}

// note sets the moment to now unless it has been set, and returns it.
//
//go:norace
func (m *moment) note() moment {
	seen := *m
	if seen == 0 {
		seen = momentOf(uptime())
		*m = seen
	}
	return seen
}
