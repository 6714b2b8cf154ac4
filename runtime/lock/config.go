package lock

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// ErrDeadlock is matched, through [errors.Is], by the error of a wait that was
// given up because it was part of a deadlock.
var ErrDeadlock = track.ErrDeadlock

// A DeadlockError is the error that matches [ErrDeadlock]. Its field Report, a
// [graph.Report], shows the cycle, and so does its text.
type DeadlockError = track.DeadlockError

// Snapshot returns who holds and who waits for every tracked lock and pool, the
// order graph, and the recent reports. It marshals to versioned JSON, and
// package diagram draws it. It takes none of the program's locks and does not
// stop the world.
func Snapshot() graph.Snapshot { return track.Snapshot() }

// Flush returns once the reporter has had every report made so far. Call it
// before the program exits, but not from the reporter. Standard error needs none.
func Flush() { track.Flush() }

// Configure changes the settings of the whole process, over those of the
// LOCKGRAPH environment variable. It may be called at any time. Restore undoes
// the options, which suits a test.
func Configure(options ...Option) (restore func()) {
	var undo []func()
	for _, o := range options {
		if o.apply != nil {
			undo = append(undo, o.apply())
		}
	}
	return func() {
		for _, f := range slices.Backward(undo) {
			f()
		}
	}
}

// An Option is a setting for [Configure]. The zero value changes nothing.
type Option struct{ apply func() (undo func()) }

func setting[T bool | int | time.Duration](field func(*track.Settings) *T, value T) Option {
	return Option{func() (undo func()) {
		var old T
		track.Configure(func(s *track.Settings) { old, *field(s) = *field(s), value })
		return func() { track.Configure(func(s *track.Settings) { *field(s) = old }) }
	}}
}

// LearnOrder turns on or off the learning of the order in which locks are taken,
// which reports a cycle or a reread before it ever hangs. It is off by default;
// in LOCKGRAPH it is order=1.
func LearnOrder(on bool) Option {
	return setting(func(s *track.Settings) *bool { return &s.Order }, on)
}

// StallAfter sets how long a wait lasts before it is reported as a stall. Zero
// means never, and a negative d panics. The default is 30 s; in LOCKGRAPH it is
// stall=30s.
func StallAfter(d time.Duration) Option {
	if d < 0 {
		panic(fmt.Sprintf("lock: StallAfter(%v): want zero or more", d))
	}
	return setting(func(s *track.Settings) *time.Duration { return &s.Stall }, d)
}

// Grace sets how long a cycle of waits must last before it is
// judged. It panics unless d is positive. The default is 250 ms;
// in LOCKGRAPH it is grace=250ms.
func Grace(d time.Duration) Option {
	if d <= 0 {
		panic(fmt.Sprintf("lock: Grace(%v): want more than zero", d))
	}
	return setting(func(s *track.Settings) *time.Duration { return &s.Grace }, d)
}

// PanicOnReport makes any report but a stall, or a deadlock that is only likely,
// end the process with a panic that cannot be recovered, once the report is delivered. In LOCKGRAPH it is panic=1.
func PanicOnReport(on bool) Option {
	return setting(func(s *track.Settings) *bool { return &s.Panic }, on)
}

// ExitOnReport makes the same reports as [PanicOnReport] end the process with that
// status. Zero turns it off, and a status outside 0 to 125
// panics. In LOCKGRAPH it is exit=3.
func ExitOnReport(status int) Option {
	if status < 0 || status > settings.MaxExit {
		panic(fmt.Sprintf("lock: ExitOnReport(%d): want 0 to %d", status, settings.MaxExit))
	}
	return setting(func(s *track.Settings) *int { return &s.Exit }, status)
}

// ReportTo sends reports to f, or to standard error again if f is nil. F is
// called for one report at a time, on a goroutine of its own, so it may take
// tracked locks. If it takes over two seconds, as it will if it wants one that
// is deadlocked, standard error gets the reports until it returns.
//
// A deadlock whose wait ends after all is sent again, with Withdrawn set.
func ReportTo(f func(graph.Report)) Option {
	if f == nil {
		return reporter(nil)
	}
	return reporter(&track.Reporter{Report: f})
}

// LogTo sends reports to a logger, as [ReportTo] would, or to standard error
// again if it is nil. The message is the report's first line, and the attributes
// are "kind" and "report", the whole text. Stalls and withdrawals are warnings,
// and the rest errors.
func LogTo(logger *slog.Logger) Option {
	if logger == nil {
		return reporter(nil)
	}
	return reporter(&track.Reporter{
		Report:  func(r graph.Report) { logReport(logger, r) },
		Dropped: func(n int) { logger.Warn("lockgraph: too many reports", "dropped", n) },
	})
}

func logReport(logger *slog.Logger, r graph.Report) {
	level := slog.LevelError
	if r.Kind == graph.Stall || r.Withdrawn {
		level = slog.LevelWarn
	}
	text := r.String()
	first, _, _ := strings.Cut(text, "\n")
	logger.Log(context.Background(), level, first, "kind", string(r.Kind), "report", text)
}

func reporter(r *track.Reporter) Option {
	return Option{func() (undo func()) {
		old := track.SetReporter(r)
		return func() { track.SetReporter(old) }
	}}
}
