package provoke

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// inWords says what each step of a run did.
func inWords(tr trial) []string {
	lines := []string{}
	for i, step := range tr.steps {
		effect := overlay.Effect{Before: -1} // A run that crashed has left no trace.
		if i < len(tr.Effects) {
			effect = tr.Effects[i]
		}
		if step.For > 0 {
			lines = append(lines, delayInWords(step, effect, tr.Points))
		}
		if step.Prefer > 0 {
			lines = append(lines, choiceInWords(step, tr.Points))
		}
	}
	return lines
}

func delayInWords(step overlay.Step, e overlay.Effect, points []overlay.Point) string {
	visits := ""
	if step.Times > 1 {
		visits = fmt.Sprintf(" (visits %d to %d, each delayed by up to %v)", step.From, step.From+step.Times-1, step.For)
	} else if step.From > 1 {
		visits = fmt.Sprintf(" (visit %d)", step.From)
	}
	others := overtakers(step, e, points)
	switch {
	case others == "" && step.Times > 1:
		return fmt.Sprintf("%s came late%s", step.At, visits)
	case others == "":
		return fmt.Sprintf("%s came %v late%s", step.At, step.For, visits)
	case e.Before < 0:
		return fmt.Sprintf("%s before %s%s", others, step.At, visits)
	}
	return fmt.Sprintf("%s between %s and %s%s", others, points[e.Before].Site, step.At, visits)
}

// maxOvertakers bounds the functions that one sentence names.
const maxOvertakers = 3

// overtakers names what ran during a delay, as in "Close (pool.go:50) ran".
func overtakers(step overlay.Step, e overlay.Effect, points []overlay.Point) string {
	var met, awaited []overlay.Site
	for _, p := range e.Meanwhile {
		if met = append(met, points[p].Site); slices.Contains(step.Until, points[p].Site) {
			awaited = append(awaited, points[p].Site)
		}
	}
	if len(awaited) > 0 {
		met = awaited
	}
	var funcs, names []string
	for _, site := range met {
		if !slices.Contains(funcs, site.Func) && len(funcs) < maxOvertakers {
			funcs, names = append(funcs, site.Func), append(names, fmt.Sprintf("%s (%s:%d)", site.Func, site.File, site.Line))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, " and ") + " ran"
}

func choiceInWords(step overlay.Step, points []overlay.Point) string {
	kind, number := "case", step.Prefer
	if i := slices.IndexFunc(points, func(p overlay.Point) bool { return p.Site == step.At }); i >= 0 && number <= points[i].Sends {
		kind = "send"
	} else if i >= 0 {
		kind, number = "receive", number-points[i].Sends
	}
	return fmt.Sprintf("%s took its %s number %d whenever that was ready", step.At, kind, number)
}

// A mishap is how a run went wrong without a hang. Later ones say more about the code under test.
type mishap int

const (
	failed mishap = iota
	timedOut
	crashed
	raced
)

var (
	crash     = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	complaint = regexp.MustCompile(`(?m)^ *--- FAIL: .*\n(?: *--- FAIL: .*\n)* *(.*)`)
)

// mishapOf returns the kind of a failure, and the line of it that says most.
func mishapOf(tr trial) (mishap, string) {
	switch {
	case strings.Contains(tr.output, "WARNING: DATA RACE"):
		return raced, "the race detector reported a data race"
	case crash.MatchString(tr.output):
		return crashed, crash.FindString(tr.output)
	case tr.Overdue && len(tr.Leads) > 0:
		return timedOut, "timed out, and no hang is certain: " + tr.Leads[0].Summary()
	case tr.Overdue:
		return timedOut, "timed out, and is not seen to wait"
	case complaint.MatchString(tr.output):
		return failed, "failed: " + complaint.FindStringSubmatch(tr.output)[1]
	}
	lines := strings.Split(strings.TrimSpace(tr.output), "\n")
	return failed, "failed: " + lines[len(lines)-1]
}

// noteFailure keeps the most telling of a test's failures.
func (t *test) noteFailure(tr trial) {
	kind, _ := mishapOf(tr)
	if t.failures++; t.failure == nil {
		t.failure = &tr
	} else if known, _ := mishapOf(*t.failure); kind > known {
		t.failure = &tr
	}
}
