package track

import (
	"math"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// never is a time on the clock of sys.Now.
const never = math.MaxInt64

// alarm starts the watchdog. It is a one-shot timer, set only while there is
// something to look at: a goroutine that stayed would fail leak checks, and a
// ticker would suppress the runtime's "all goroutines are asleep".
var alarm = struct {
	mu sys.Mutex
	// timer is made at start-up so that it belongs to no synctest bubble.
	timer *time.Timer
	due   int64
}{due: never}

func init() {
	if Enabled {
		alarm.timer = time.AfterFunc(never, watch)
		alarm.timer.Stop()
	}
}

// wakeBy makes sure that the watchdog runs no later than the given time.
//
//go:norace
func wakeBy(due int64) {
	if !advanceAlarm(due) {
		return
	}
	if sys.InBubble() {
		sys.OutsideBubble(setAlarm)
	} else {
		setAlarm()
	}
}

// advanceAlarm reports whether the timer needs setting.
//
//go:norace
func advanceAlarm(due int64) bool {
	// Half a word, read without the mutex, says nothing.
	if wordSized := ^uint(0)>>32 != 0; wordSized && alarm.due <= due {
		return false
	}
	alarm.mu.Lock()
	defer alarm.mu.Unlock()
	sooner := due < alarm.due
	alarm.due = min(due, alarm.due)
	return sooner
}

//go:norace
func setAlarm() {
	alarm.mu.Lock()
	if alarm.due != never {
		alarm.timer.Reset(time.Duration(alarm.due - sys.Now()))
	}
	alarm.mu.Unlock()
}

// clearAlarm precedes the watchdog's look at the waits, so that one it misses
// sets the alarm again.
//
//go:norace
func clearAlarm() {
	alarm.mu.Lock()
	alarm.due = never
	alarm.mu.Unlock()
}
