package check

import (
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// missWords has, for each kind, the end of the summary; the cause, with the places of the signal and of the path; and the titles of those two.
var missWords = map[record.MissKind]struct{ summary, cause, signal, path string }{
	record.Skipped:    {"a path skips its signal", "its signal (SIGNAL) is skipped on the path to PATH", "needs this signal", "which this path skips"},
	record.Gone:       {"its other side can leave first", "its other side (SIGNAL) can leave first (PATH)", "needs this other side", "which can leave first"},
	record.Unstarted:  {"its other side may never have been started", "its other side (SIGNAL) is only started by another method (PATH)", "needs this other side", "which only this starts"},
	record.Unanswered: {summary: "nothing can end it", cause: "no code has the other side of its channel"},
	record.Unlocked:   {"its condition changes outside the lock", "its condition changes (PATH) and is signalled (SIGNAL) without the lock, perhaps between test and wait", "can miss this signal", "since this holds no lock"},
	record.Untested:   {"its condition is tested outside the lock", "its condition is not tested once the lock is taken (PATH), so the signal (SIGNAL) may have come and gone", "can miss this signal", "since nothing is tested after this"},
	record.Unwoken:    {summary: "its condition changes without a signal", cause: "its condition changes (PATH) without a signal", path: "is not woken after this"},
	record.Cleared:    {"its channel can be nil", "its channel is read from a field that is set to nil (PATH), and then misses the close (SIGNAL)", "needs this signal", "but may read its channel after this"},
	record.Unmade:     {summary: "its channel is never made", cause: "nothing makes its channel, which is nil for the other side (SIGNAL) too", signal: "cannot get this signal"},
	record.Drained:    {"its timer is drained twice", "the timer's one value may have been received (SIGNAL) before it is stopped (PATH)", "needs the value that this has had", "after this"},
}

// checkMisses reports the waits whose signal can be skipped, or can have gone.
func (s *scope) checkMisses() {
	for _, m := range s.Observed.Get().Misses {
		words := missWords[m.Kind]
		s.report(directive.Stuck, s.PlaceIn(m.Wait, m.Signal, m.Path), evidence{
			summary: m.Wait.Last.Text + " can hang: " + words.summary,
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
