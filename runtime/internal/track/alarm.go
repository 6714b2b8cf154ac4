package track

import (
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// alarm starts the watchdog. It is a one-shot timer, set only while there is
// something to look at: a goroutine that stayed would fail leak checks, and a
// ticker would suppress the runtime's "all goroutines are asleep".
var alarm = struct {
	mu sys.Mutex
	// timer is made at start-up so that it belongs to no synctest bubble.
	timer *time.Timer
	// due is when the watchdog is to run. The clock ticks until then, and at least
	// until tickUntil.
	due, tickUntil int64
}{due: never}

func init() {
	if Enabled {
		alarm.timer = time.AfterFunc(never, ring)
		alarm.timer.Stop()
	}
}

// wakeBy makes sure that the watchdog runs no later than the given time.
//
//go:norace
func wakeBy(due int64) {
	if advanceAlarm(due) {
		setAlarmFromAnywhere()
	}
}

// keepTime has pauses left out of the waits' ages for a while, although the
// watchdog may have no more to say about them.
//
//go:norace
func keepTime() {
	alarm.mu.Lock()
	ticking := alarm.tickUntil > uptime()
	alarm.tickUntil = uptime() + longestSleep
	alarm.mu.Unlock()
	if !ticking {
		setAlarmFromAnywhere()
	}
}

func setAlarmFromAnywhere() {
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
	defer alarm.mu.Unlock()
	real, next := sys.Now(), int64(never)
	if t := awake.at(real); alarm.due != never || t < alarm.tickUntil {
		next = min(max(alarm.due-t, 0), tickEvery)
		alarm.timer.Reset(time.Duration(next))
	}
	awake.tick(real, next)
}

// ring is the timer's function.
func ring() {
	due := clearAlarm()
	setAlarm()
	if due {
		watch()
	}
}

// clearAlarm reports whether the watchdog is due. It precedes the watchdog's look
// at the waits, so that one it misses sets the alarm again.
//
//go:norace
func clearAlarm() (due bool) {
	alarm.mu.Lock()
	defer alarm.mu.Unlock()
	t := uptime()
	if due = alarm.due <= t; due {
		alarm.due, alarm.tickUntil = never, max(alarm.tickUntil, t+tickEvery)
	}
	return due
}
