package page

import (
	"cmp"
	"context"
	"io"
	"os/exec"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A page is all that the template shows.
type page struct {
	Health  graph.Health
	Tone    string // the CSS class for Health
	Summary string
	Program string
	PID     int
	Time    time.Time
	Notes   []string
	Refresh int
	// Graphviz says that the server can answer format=svg.
	Graphviz bool

	Deadlocks, Stuck, Stalls paged[card]
	Uses                     uses
	Reports                  paged[reportRow]
	Dropped                  int
	Order                    order

	query query
}

// Link is [query.link] for the template.
func (p page) Link(pairs ...string) string { return p.query.link(pairs...) }

// View is [query.view] for the template.
func (p page) View(changes ...string) string { return p.query.view(changes...) }

// Formats lists the others that this server can give.
func (p page) Formats() []string {
	if p.Graphviz {
		return []string{"text", "json", "dot", "svg"}
	}
	return []string{"text", "json", "dot"}
}

// A reportRow is one of the recent reports.
type reportRow struct {
	graph.Report
	ID string
}

// The CSS classes that colour what is wrong.
const (
	bad  = "bad"
	warn = "warn"
	good = "good"
)

var tones = map[graph.Health]string{
	graph.Deadlocked: bad, graph.StuckForGood: bad, graph.Stalled: warn, graph.AtRisk: warn, graph.Unknown: warn, graph.Quiet: good,
}

// verdictTone leaves a quiet page grey while a wait that may be a hang is listed, or was not looked for.
func verdictTone(health graph.Health, u uses) string {
	if health == graph.Quiet && (u.Surveyed.IsZero() || u.Parked > 0) {
		return ""
	}
	return tones[health]
}

func toneOf(kind graph.Kind) string {
	if kind == graph.Deadlock || kind == graph.Stuck {
		return bad
	}
	return warn
}

func writePage(_ context.Context, w io.Writer, s sight, q query) error {
	b, health := builder{s, q, newScope()}, s.verdict.Health()
	uses := b.uses()
	_, noGraphviz := exec.LookPath("dot")
	return pageTemplate().Execute(w, page{
		Health: health, Tone: verdictTone(health, uses), Summary: s.verdict.Summary(),
		Program: cmp.Or(s.Program, "this program"), PID: s.PID, Time: s.Time, Notes: s.Notes,
		Refresh: q.refresh, Graphviz: noGraphviz == nil,
		Deadlocks: b.faults("deadlocks", graph.Deadlock), Stuck: b.faults("stuck", graph.Stuck), Stalls: b.faults("stalls", graph.Stall),
		Uses: uses, Reports: b.reports(), Dropped: int(s.Totals.Dropped), Order: b.order(),
		query: q,
	})
}

// A builder makes the sections of one page.
type builder struct {
	sight
	query query
	scope scope
}

// faults lists each kind apart, so that many of one cannot push another off the page.
func (b builder) faults(name string, kind graph.Kind) paged[card] {
	reports, _ := b.verdict.Faults(kind)
	if kind != graph.Stall { // Those come longest first.
		stopped := func(r graph.Report) int { return graph.Count(r.Waiters) + r.Bystanders }
		slices.SortStableFunc(reports, func(x, y graph.Report) int { return cmp.Compare(stopped(y), stopped(x)) })
	}
	return b.cards(name, reports)
}

func (b builder) cards(name string, reports []graph.Report) paged[card] {
	return paginate(b.query, name, reports, maxCards, func(r graph.Report) card { return newCard(r, b.scope) })
}

func (b builder) reports() paged[reportRow] {
	recent := slices.Clone(b.Reports)
	slices.Reverse(recent)
	return paginate(b.query, "reports", recent, maxRows, func(r graph.Report) reportRow {
		return reportRow{r, b.scope.child("report", r.Time.UnixNano(), r.Withdrawn, r.Summary()).id}
	})
}
