package check

import (
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// missWords has, for each kind, the summary; the cause, with the places of the signal and of the path; and the titles of those two.
var missWords = map[record.MissKind]struct{ summary, cause, signal, path string }{
	record.Skipped:    {"a path skips the signal of a wait", "its signal (SIGNAL) is skipped on the path to PATH", "needs this signal", "which this path skips"},
	record.Gone:       {"the other side of a wait can leave first", "its other side (SIGNAL) can leave first (PATH)", "needs this other side", "which can leave first"},
	record.Unstarted:  {"the other side of a wait may never have been started", "its other side (SIGNAL) is only started by another method (PATH)", "needs this other side", "which only this starts"},
	record.Unanswered: {summary: "nothing can end a wait", cause: "no code has the other side of its channel"},
	record.Unlocked:   {"a Cond's condition changes outside its lock", "its condition changes (PATH) and is signalled (SIGNAL) without the lock, perhaps between test and wait", "can miss this signal", "since this holds no lock"},
	record.Untested:   {"a Cond's condition is tested outside its lock", "its condition is not tested once the lock is taken (PATH), so the signal (SIGNAL) may have come and gone", "can miss this signal", "since nothing is tested after this"},
	record.Unwoken:    {summary: "a Cond's condition changes without a signal", cause: "its condition changes (PATH) without a signal", path: "is not woken after this"},
	record.Cleared:    {"a goroutine can receive from a nil channel", "its channel is read from a field that is set to nil (PATH), and then misses the close (SIGNAL)", "needs this signal", "but may read its channel after this"},
	record.Unmade:     {summary: "a channel is never made", cause: "nothing makes its channel, which is nil for the other side (SIGNAL) too", signal: "cannot get this signal"},
	record.Drained:    {"a timer is drained twice", "the timer's one value may have been received (SIGNAL) before it is stopped (PATH)", "needs the value that this has had", "after this"},
}

// checkMisses reports the waits whose signal can be skipped, or can have gone.
func (s *scope) checkMisses() {
	for _, m := range s.Observed.Get().Misses {
		words := missWords[m.Kind]
		s.report(directive.Stuck, s.placeIn(m.Wait, m.Signal, m.Path), evidence{
			summary: words.summary,
			message: m.Wait.Brief() + " may never end: " + strings.NewReplacer("SIGNAL", endsOf(m.Signal), "PATH", endsOf(m.Path)).Replace(words.cause),
			sides:   []side{{"this wait", m.Wait}, {words.signal, m.Signal}, {words.path, m.Path}},
			assumes: m.Assumes,
		})
	}
}

func endsOf(t *summary.Trace) string {
	if t == nil {
		return ""
	}
	return t.Ends()
}
