package provoke

import (
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A hang is one that was certain, with the best schedule known for it.
type hang struct {
	test    *test
	reports []graph.Report
	// witness is a run that hung under that schedule.
	witness trial
	// confirmed says that the schedule has worked twice in a row.
	confirmed bool
	// chased says that other schedules have been aimed at it, since one did not.
	chased bool
	// repeated of the last attempts hung.
	repeated, attempts int
	// others names the other tests in which it has happened.
	others []string
}

// waits returns the lines at which the hang's cause waits.
func waits(reports []graph.Report) (lines []line) {
	for _, r := range reports[:min(len(reports), 1)] {
		for _, g := range r.Waiters {
			lines = append(lines, lineOf(g.Wait.Stack.Site()))
		}
	}
	return lines
}

// isAt reports whether goroutines that wait at these lines make this hang. A ring needs
// each of its members. Who is left waiting for a lost signal differs from run to run.
func (h *hang) isAt(lines []line) bool {
	own := waits(h.reports)
	if len(own) == 0 || h.reports[0].Kind == graph.Deadlock {
		return includes(lines, own)
	}
	return slices.ContainsFunc(own, func(l line) bool { return slices.Contains(lines, l) })
}

// isIn reports whether a run has hung in this way.
func (h *hang) isIn(tr trial) bool {
	var lines []line
	for _, f := range tr.Blocked {
		lines = append(lines, lineOf(f))
	}
	return tr.Hung && h.isAt(lines)
}

// found records a hang. A schedule that may have been lucky is run again, and yields to a later one until that works.
func (s *search) found(t *test, tr trial) {
	for _, u := range s.suspicions {
		u.reproduced = u.reproduced || slices.ContainsFunc(tr.Hangs, u.explains)
	}
	h := &hang{test: t, reports: tr.Hangs, witness: tr}
	same := func(o *hang) bool {
		return (len(waits(h.reports)) > 0 || o.test == t) && h.isAt(waits(o.reports)) && o.isAt(waits(h.reports))
	}
	if i := slices.IndexFunc(s.hangs, same); i < 0 {
		s.hangs = append(s.hangs, h)
	} else if known := s.hangs[i]; known.confirmed {
		if t.state = hung; t != known.test && !slices.Contains(known.others, t.name) {
			known.others = append(known.others, t.name)
		}
		return
	} else {
		s.hangs[i], h.chased = h, known.chased
	}
	s.urgent = slices.Insert(s.urgent, 0, job{test: t, purpose: confirming, steps: tr.steps, hang: h})
}

// confirm takes the second run of a hang's schedule. If the first was luck, it aims at where the hang waits.
func (s *search) confirm(h *hang, tr trial) {
	t := h.test
	if h.isIn(tr) {
		h.confirmed, t.state = true, hung
		s.urgent = slices.DeleteFunc(s.urgent, func(j job) bool { return j.test == t && j.purpose == aiming })
		s.offer(t)
	} else if ends := t.pointsOn(waits(h.reports)); !h.chased && len(ends) > 0 {
		h.chased = true
		for _, steps := range t.aimsAt(ends, ends) {
			s.urgent = append(s.urgent, job{test: t, purpose: aiming, steps: steps})
		}
	}
}

func includes(all, some []line) bool {
	return !slices.ContainsFunc(some, func(l line) bool { return !slices.Contains(all, l) })
}
