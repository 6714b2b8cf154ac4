package graph

import (
	"io"
	"slices"
	"time"
)

// maxRows bounds each list of an overview.
const maxRows = 50

// WriteText writes the snapshot for a person: the verdict and its reports, then
// the locks and other waits, the recent reports, and the order graph.
func (s Snapshot) WriteText(w io.Writer) error {
	v := s.Verdict()
	t := text{locks: s.Index()}
	t.WriteString(string(v.Health()) + ": " + v.Summary())
	if !s.Time.IsZero() {
		t.line(1, "as of %s, when the snapshot was taken", s.Time.Format(time.RFC3339))
	}
	for _, note := range s.Notes {
		t.line(1, "%s", note)
	}
	cycles, complete := v.Cycles()
	t.reports(slices.Concat(v.Deadlocks, v.Stalls, cycles))
	if !complete {
		t.heading("the order graph is too tangled to search to the end; it may have more cycles")
	}
	t.uses(s)
	recent := slices.Clone(s.Reports)
	slices.Reverse(recent)
	section(&t, "recent reports, newest first:", recent, t.recent)
	section(&t, "order:", s.Nestings(cycles), t.nesting)
	if s.Learning && len(s.Edges) == 0 {
		t.heading("order: learning is on, and no lock has been taken under another yet")
	}
	_, err := io.WriteString(w, t.String()+"\n")
	return err
}

func (t *text) uses(s Snapshot) {
	var locks, pools, signals []Use
	for _, u := range s.Uses() {
		switch {
		case u.Lock.Kind == Pool:
			pools = append(pools, u)
		case u.Lock.Kind.Signalled():
			signals = append(signals, u)
		default:
			locks = append(locks, u)
		}
	}
	section(t, "held locks:", locks, t.use)
	section(t, "pools:", pools, t.use)
	section(t, "channels and groups:", signals, t.use)
	if s.Idle > 0 {
		t.heading("idle, or so it seems: " + plural(s.Idle, "goroutine") + " in a receive, a select or a Cond")
	}
}

func (t *text) heading(title string) { t.WriteString("\n\n" + title) }

func (t *text) reports(reports []Report) {
	for i, r := range reports {
		if i == maxRows {
			t.heading("and " + plural(len(reports)-i, "more report"))
			break
		}
		t.heading(r.String())
	}
}

func section[Row Use | Report | Nesting](t *text, title string, rows []Row, write func(Row)) {
	if len(rows) > 0 {
		t.heading(title)
	}
	for _, row := range rows[:min(len(rows), maxRows)] {
		write(row)
	}
	if len(rows) > maxRows {
		t.line(1, "and %s more", thousands(len(rows)-maxRows))
	}
}

func (t *text) use(u Use) {
	switch {
	case u.Lock.Kind == Pool:
		t.line(1, "%s: %d of %s in use", u.Lock, u.Lock.InUse, plural(u.Lock.Capacity, "permit"))
	case u.More > 0:
		t.line(1, "%s, and %s more taken there", u.Lock, thousands(u.More))
	default:
		t.line(1, "%s", u.Lock)
	}
	for _, g := range u.Holders[:min(len(u.Holders), maxGroups)] {
		t.line(2, "%s: %s at %s%s", g, t.held(g.Holds[0]), place(g.Holds[0].Stack.Site()), g.Holds[0].age())
	}
	for _, g := range u.Waiters[:min(len(u.Waiters), maxGroups)] {
		t.line(2, "%s: %s %s at %s", g, waits(g.Wait.For), t.wanted(*g.Wait), place(g.Wait.Stack.Site()))
	}
	if rest := Count(u.Holders[min(len(u.Holders), maxGroups):]) + Count(u.Waiters[min(len(u.Waiters), maxGroups):]); rest > 0 {
		t.line(2, "and %s elsewhere", plural(rest, "more goroutine"))
	}
}

func (t *text) recent(r Report) {
	t.line(1, "%s %s: %s", r.Time.Format(time.RFC3339), r.heading(), r.Summary())
}

func (t *text) nesting(n Nesting) {
	mark := ""
	if n.OnCycle {
		mark = " (cycle)"
	}
	t.line(1, "%s -> %s%s at %s", t.locks.Get(n.From), t.locks.Get(n.To), mark, place(n.Site()))
}
