package agent

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/schedule"
)

// A delayer is a scheduler that holds a goroutine until it is told to lift.
type delayer struct {
	lifted time.Time
	// released is what that goroutine then does.
	released func()
}

func (d *delayer) Lift() (time.Duration, bool) {
	if d.lifted.IsZero() {
		d.lifted = time.Now()
		time.AfterFunc(time.Millisecond, d.released)
	}
	return time.Since(d.lifted), true
}

func (*delayer) Trace() schedule.Trace { return schedule.Trace{} }

func TestAProvokedHangMustOutlastTheDelays(t *testing.T) {
	const never = 0
	for name, c := range map[string]struct {
		scene scene
		// ends says that the delayed goroutine ends the wait.
		ends          bool
		exitsBy       time.Duration
		hung, overdue bool
	}{
		"a proof":                   {scene{leaked: true, answer: finds(graph.Stuck, certain)}, false, time.Second, true, false},
		"a ring":                    {scene{relocks: true}, false, 7 * time.Second, true, false},
		"a hand-off by the delayed": {scene{relocks: true}, true, never, false, false},
		"only likely":               {scene{answer: finds(graph.Stuck, likely)}, false, 11 * time.Second, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := start(Config{Test: true}, "")
				var outcome schedule.Outcome
				d := &delayer{released: func() {
					if c.ends {
						p.do(func() { p.scene = scene{} })
					}
				}}
				p.provoke(schedule.Plan{Deadline: 10 * time.Second}, d, func(data []byte) error { return json.Unmarshal(data, &outcome) })
				w, begin := &watch{Agent: p.Agent, now: p.clock()}, p.enter(c.scene)
				for p.exitedAt.IsZero() && time.Since(begin) < max(c.exitsBy, 9*time.Second) {
					time.Sleep(tick)
					w.turn(w.visit)
				}
				p.saveOutcome()
				if lived := max(p.exitedAt.Sub(begin), 0); (lived == never) != (c.exitsBy == never) || lived > c.exitsBy {
					t.Errorf("it exited after %v, want %v at most", lived, c.exitsBy)
				}
				if outcome.Hung != c.hung || outcome.Overdue != c.overdue || (len(outcome.Blocked) > 0) != c.hung || (len(outcome.Leads) > 0) != c.overdue {
					t.Errorf("the outcome is %+v", outcome)
				}
			})
		})
	}
}

func TestAProvokedPredictionIsOnlyASuspicion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{Test: true}, "")
		var outcome schedule.Outcome
		p.provoke(schedule.Plan{}, &delayer{released: func() {}}, func(data []byte) error { return json.Unmarshal(data, &outcome) })
		p.report(cycle(2, 3))
		if code := p.Exiting(0); code != 0 || outcome.Hung || len(outcome.Predictions) != 1 {
			t.Errorf("status %d, and the outcome is %+v", code, outcome)
		}
	})
}
