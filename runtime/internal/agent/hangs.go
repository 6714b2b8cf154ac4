package agent

// This file judges the waits of a test that is still running.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
)

// look ends the process if a hang is certain. With guessing, it prints those that are likely to stop a test.
func (a *Agent) look(proving, guessing bool) {
	s := a.survey(proving)
	doomed := a.doomed(s)
	lasting := func(r graph.Report) bool { return a.patience > 0 && age(r) >= a.patience }
	if len(doomed) == 0 && !guessing && !slices.ContainsFunc(a.rings(s), lasting) {
		return
	}
	if len(doomed) == 0 { // A proof holds whoever is delayed, but a ring may be a hand-off by one who is.
		a.outlastDelays(a.patience)
	} else if a.provoked != nil && a.provoked.brief {
		a.abortDoomed(doomed, nil)
	} else if a.provoked != nil { // The report should show where those who were delayed come to rest.
		a.outlastDelays(tick)
		s = a.survey(true)
	}
	hangs := a.ask(consult.Question{Occasion: consult.Waiting, Snapshot: s}).Hangs
	// An answer takes time, and a collection may have let a finalizer run.
	now := a.survey(false)
	hangs = slices.DeleteFunc(hangs, func(h consult.Hang) bool { return !stands(h, s, now) })
	heeded := slices.DeleteFunc(slices.Clone(hangs), func(h consult.Hang) bool { return h.Ignored || a.suppressions.Matches(h.Report) })
	if i := slices.IndexFunc(heeded, func(h consult.Hang) bool { return isRing(h.Report) && !h.Likely && lasting(h.Report) }); i >= 0 {
		a.abort(fmt.Sprintf("a deadlock has lasted %v (LOCKGRAPH=deadlock=DURATION sets that limit)", a.patience), heeded[i].Report)
	} else if stillDoomed := a.doomed(now); len(doomed) > 0 && len(stillDoomed) > 0 {
		causes := causesOf(stillDoomed, hangs)
		if len(causes) == 0 { // The source sees a way on, which the proof rules out.
			causes = causesOf(stillDoomed, a.named(unaided(consult.Question{Snapshot: now})).Hangs)
		}
		a.abortDoomed(stillDoomed, causes)
	}
	surveyed := s.Survey.Index()
	for _, h := range heeded {
		if guessing && slices.ContainsFunc(h.Stopped, func(id graph.GoroutineID) bool { return surveyed[id].IsTest }) {
			a.printGuess(h.Report, surveyed[h.Waiters[0].ID].Since)
		}
	}
}

// doomed returns the goroutines of the tests that are proved never to move again.
func (a *Agent) doomed(s graph.Snapshot) (tests []graph.Surveyed) {
	for _, g := range s.Survey.Goroutines {
		if g.IsTest && (g.Leaked || s.Survey.Asleep) && a.patience > 0 {
			tests = append(tests, g)
		}
	}
	return tests
}

// causesOf returns the hangs that stop one of the tests.
func causesOf(tests []graph.Surveyed, hangs []consult.Hang) (causes []graph.Report) {
	for _, h := range hangs {
		if slices.ContainsFunc(tests, func(g graph.Surveyed) bool { return slices.Contains(h.Stopped, g.ID) }) {
			causes = append(causes, h.Report)
		}
	}
	return causes
}

func (a *Agent) abortDoomed(tests []graph.Surveyed, causes []graph.Report) {
	if own := slices.DeleteFunc(slices.Clone(causes), a.suppressions.Matches); len(own) > 0 || len(causes) == 0 {
		proof := "no goroutine or timer is left that could run"
		if tests[0].Leaked {
			proof = "the garbage collector has proved that nothing can wake it"
		}
		a.abort("a test can never go on: "+proof, own...)
	}
}

// stands reports whether the waiters of a hang have not run between two surveys.
func stands(h consult.Hang, then, now graph.Snapshot) bool {
	was, is := then.Survey.Index(), now.Survey.Index()
	return !slices.ContainsFunc(h.Waiters, func(g graph.Goroutine) bool {
		later, lives := is[g.ID]
		waits := slices.ContainsFunc(now.Goroutines, func(o graph.Goroutine) bool { return o.ID == g.ID && o.Wait != nil })
		return !lives || later.Since != was[g.ID].Since || later.Since == 0 && !waits // a bubble's waits have no date
	})
}

// ask returns what the source adds to a survey, with its locks named. If the command cannot
// be had, the answer is what the survey shows by itself.
func (a *Agent) ask(q consult.Question) consult.Answer {
	answer, err := a.consult(q)
	if err != nil {
		answer = unaided(q)
		answer.Lack = err.Error()
	}
	return a.named(answer)
}

// named spells the locks of each report, and notes what the answer lacks.
func (a *Agent) named(answer consult.Answer) consult.Answer {
	finish := func(r *graph.Report) {
		if a.speller.nameReport(r); answer.Lack != "" {
			r.Notes = append(r.Notes, "not all of the source was read: "+answer.Lack)
		}
	}
	for i := range answer.Hangs {
		finish(&answer.Hangs[i].Report)
	}
	for i := range answer.Leads {
		finish(&answer.Leads[i])
	}
	return answer
}

func unaided(q consult.Question) (answer consult.Answer) {
	s := q.Snapshot
	s.Locks = slices.Clone(s.Locks)
	for i := range s.Locks {
		s.Locks[i].Open = s.Locks[i].Open && !s.Survey.Asleep
	}
	for _, r := range s.Hangs() {
		if r.Kind == graph.Deadlock || !strings.HasPrefix(r.Waiters[0].Wait.Stack.Site().Func, "testing.") { // That waits for a test, which has the cause.
			answer.Hangs = append(answer.Hangs, consult.Hang{Report: r, Stopped: r.Stuck})
		}
	}
	if q.Occasion == consult.Overdue {
		answer.Leads = s.Stalls(0)
	}
	return answer
}

// isRing reports whether r is a deadlock of which the tracker has seen every hold.
func isRing(r graph.Report) bool {
	locks := graph.Index(r.Locks)
	return r.Kind == graph.Deadlock && len(r.Waiters) > 0 && !slices.ContainsFunc(r.Waiters, func(g graph.Goroutine) bool { return locks[g.Wait.Lock].Kind.Signalled() })
}

// rings returns the deadlocks among locks that there are if none is being handed off. Only the source can tell that.
func (a *Agent) rings(s graph.Snapshot) []graph.Report {
	s.Goroutines = slices.Clone(s.Goroutines)
	for i := range s.Goroutines {
		holds := slices.Clone(s.Goroutines[i].Holds)
		for j := range holds {
			holds[j].MaybeHandedOff = false
		}
		s.Goroutines[i].Holds = holds
	}
	return slices.DeleteFunc(s.Deadlocks(), a.suppressions.Matches)
}

// age returns how long a deadlock has been closed: its shortest wait.
func age(r graph.Report) time.Duration {
	shortest := r.Waiters[0].Wait.For
	for _, g := range r.Waiters {
		shortest = min(shortest, g.Wait.For)
	}
	return shortest
}

// ringIsDue reports whether a ring has lasted too long. It asks the tracker only when one that was reported may have.
func (a *Agent) ringIsDue(now int64) (due bool) {
	a.mu.Lock()
	if a.ringDue == 0 || now < a.ringDue {
		a.mu.Unlock()
		return false
	}
	a.ringDue = 0
	a.mu.Unlock()
	for _, r := range a.rings(a.waits()) {
		if age(r) >= a.patience {
			due = true
		} else {
			a.expect(r)
		}
	}
	return due
}

// expect has the lookout come back when a ring will have lasted too long.
func (a *Agent) expect(r graph.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if due := a.clock() + int64(a.patience-age(r)); a.ringDue == 0 || due < a.ringDue {
		a.ringDue = due
	}
}

// outlastRings waits for the rings that the tests have left behind to end, or to last too long.
func (a *Agent) outlastRings() {
	for waited := time.Duration(0); a.patience > 0; waited += tick {
		rings := a.rings(a.waits())
		if slices.ContainsFunc(rings, func(r graph.Report) bool { return age(r) >= a.patience }) {
			a.look(false, false)
			return
		}
		if len(rings) == 0 || waited > a.patience {
			return
		}
		time.Sleep(tick)
	}
}

// A guess is a hang that has been printed although it is only likely, with the date of its first wait.
type guess struct {
	graph.Report
	since int64
}

func (a *Agent) printGuess(r graph.Report, since int64) {
	if a.print(r) && since != 0 {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.guesses = append(a.guesses, guess{r, since})
	}
}

// withdrawGuesses takes back those whose wait has ended.
func (a *Agent) withdrawGuesses() {
	a.mu.Lock()
	guesses := a.guesses
	a.guesses = nil
	a.mu.Unlock()
	for _, g := range guesses {
		g.Withdrawn = true
		a.lookout.Glance(func(id, since int64, _ bool) {
			g.Withdrawn = g.Withdrawn && (graph.GoroutineID(id) != g.Waiters[0].ID || since != g.since)
		})
		if g.Withdrawn {
			a.print(g.Report)
			continue
		}
		a.mu.Lock()
		a.guesses = append(a.guesses, g)
		a.mu.Unlock()
	}
}
