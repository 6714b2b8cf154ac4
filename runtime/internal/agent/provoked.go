package agent

// This file is what the agent does differently under lockgraph provoke. It judges no
// hang while a goroutine is delayed, and leaves its verdict in a file.

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
	"github.com/lockgraph/lockgraph/runtime/internal/schedule"
)

// A scheduler is a [schedule.Scheduler].
type scheduler interface {
	Lift() (since time.Duration, delayed bool)
	Trace() schedule.Trace
}

// A provocation is the state of a run under a plan. The agent's mutex guards its outcome and surrender.
type provocation struct {
	scheduler
	// deadline is a reading of the agent's clock, or zero.
	deadline int64
	// extended says that it has been put off.
	extended bool
	brief    bool
	save     func([]byte) error
	outcome  schedule.Outcome
	// surrender is how things stood when a test first gave up by its own timer.
	surrender *consult.Question
}

const (
	// soon is how long a provoked test waits before the first try at a proof.
	soon = 2 * tick
	// lastMoves is how long those whose delay outlasts the tests have, to come to their next wait.
	lastMoves = 5 * time.Millisecond
	// briefPatience is how long a ring that is known from an earlier run must last.
	briefPatience = 6 * tick
	// ownTimeout is how long past the deadline a test may wait for a timer of its own.
	ownTimeout = 30 * time.Second
)

// followPlan reads the plan, if there is one. A process that the test starts in turn gets none.
func (a *Agent) followPlan(r schedule.Runtime) error {
	file := os.Getenv(schedule.Variable)
	if file == "" {
		return nil
	}
	var plan schedule.Plan
	data, err := os.ReadFile(file)
	if err := errors.Join(err, json.Unmarshal(data, &plan), os.Unsetenv(schedule.Variable)); err != nil {
		return err
	}
	a.provoke(plan, schedule.New(plan.Steps, r, a.std.has), func(data []byte) error { return os.WriteFile(file+schedule.OutcomeSuffix, data, 0o666) })
	return nil
}

func (a *Agent) provoke(plan schedule.Plan, s scheduler, save func([]byte) error) {
	a.provoked = &provocation{scheduler: s, save: save, brief: plan.Brief}
	a.proveAfter, a.stall = soon, 0
	if plan.Deadline > 0 {
		a.provoked.deadline = a.clock() + int64(plan.Deadline)
	}
	if plan.Brief {
		a.patience = briefPatience
	}
}

// outlastDelays lifts the delays, and gives the program some time without any.
func (a *Agent) outlastDelays(rest time.Duration) {
	if a.provoked == nil {
		return
	}
	if since, delayed := a.provoked.Lift(); delayed {
		time.Sleep(rest - since)
	}
}

// noteHang records hangs that are certain.
func (a *Agent) noteHang(reports ...graph.Report) {
	if a.provoked == nil {
		return
	}
	s := a.survey(false)
	a.mu.Lock()
	defer a.mu.Unlock()
	o := &a.provoked.outcome
	o.Hung, o.Hangs = true, append(o.Hangs, reports...)
	for _, g := range s.Goroutines {
		if waits(g) && !slices.Contains(o.Blocked, g.Wait.Stack.Site()) {
			o.Blocked = append(o.Blocked, g.Wait.Stack.Site())
		}
	}
}

// passDeadline ends a run that has neither finished nor been proved to hang, unless it does either now.
// A test with a timer may run on: what is lost shows only once it has let go of its objects.
func (a *Agent) passDeadline() {
	a.provoked.Lift()
	time.Sleep(briefPatience)
	a.look(true, false)
	a.outlastRings()
	s := a.survey(false)
	if p := a.provoked; !p.extended && slices.ContainsFunc(s.Survey.Goroutines, func(g graph.Surveyed) bool { return g.IsTest && g.Timer }) {
		p.deadline, p.extended = a.clock()+int64(ownTimeout), true
		return
	}
	leads := reportsOf(a.ask(consult.Question{Occasion: consult.Overdue, Snapshot: s, Tests: a.runningNames()}))
	a.mu.Lock()
	a.provoked.outcome.Overdue, a.provoked.outcome.Leads = true, leads
	a.mu.Unlock()
	a.exit(1)
}

// noteSurrender keeps the state in which a test has given up, for the end of the run.
func (a *Agent) noteSurrender(test string, pause Pause) {
	if !pause.Fired {
		return
	}
	q := &consult.Question{Occasion: consult.Overdue, Snapshot: a.survey(false), Tests: []string{test}, GaveUp: gaveUp(pause)}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.provoked.surrender == nil {
		a.provoked.surrender = q
	}
}

// judgeSurrender counts a test's own timeout as a hang if it was waiting for a goroutine
// that has not moved since well before, and is now proved never to. Whoever came to a
// stop later may only have lost the test as its partner.
func (a *Agent) judgeSurrender() {
	a.mu.Lock()
	q := a.provoked.surrender
	a.provoked.surrender = nil
	a.mu.Unlock()
	if q == nil {
		return
	}
	a.outlastDelays(soon)
	s := a.survey(true)
	then, now := q.Snapshot.Survey.Index(), s.Survey.Index()
	lost := func(id graph.GoroutineID) bool {
		return now[id].Leaked && now[id].Since == then[id].Since && then[id].For >= soon
	}
	if !slices.ContainsFunc(s.Survey.Goroutines, func(g graph.Surveyed) bool { return lost(g.ID) }) {
		return
	}
	awaited := slices.DeleteFunc(awaitedBy(q.GaveUp.ID, a.ask(*q)), func(id graph.GoroutineID) bool { return !lost(id) })
	for _, h := range a.ask(consult.Question{Occasion: consult.Waiting, Snapshot: s}).Hangs {
		if slices.ContainsFunc(awaited, func(id graph.GoroutineID) bool { return slices.Contains(h.Stopped, id) }) && !h.Ignored && !a.suppressions.Matches(h.Report) {
			h.Notes = append(h.Notes, q.Tests[0]+" gave up waiting for this at "+q.GaveUp.Stack.Site().String())
			a.noteHang(h.Report)
		}
	}
}

// awaitedBy returns the goroutines that one waits for, directly or not.
func awaitedBy(waiter graph.GoroutineID, answer consult.Answer) (ids []graph.GoroutineID) {
	for _, lead := range answer.Leads {
		if len(lead.Waiters) > 0 && lead.Waiters[0].ID == waiter {
			for _, g := range lead.Holders {
				ids = append(ids, g.ID)
			}
		}
	}
	return ids
}

// saveOutcome may be called more than once.
func (a *Agent) saveOutcome() {
	if a.provoked == nil {
		return
	}
	trace := a.provoked.Trace()
	a.mu.Lock()
	o := a.provoked.outcome
	for _, p := range a.predictions {
		o.Predictions = append(slices.Clip(o.Predictions), p.Report)
	}
	a.mu.Unlock()
	o.Trace = trace
	data, err := json.Marshal(o)
	if err := errors.Join(err, a.provoked.save(data)); err != nil {
		a.warn("cannot save the outcome: %v", err)
	}
}
