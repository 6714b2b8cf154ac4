package lockhttp

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/refresh.js
	refreshJS string
)

// contentPolicy lets the page use its own style, script and picture, and
// nothing else: a second line of defence behind escaping.
var contentPolicy = "default-src 'none'; img-src 'self' data:; connect-src 'self'; frame-ancestors 'self'; " +
	"style-src " + sourceHash(pageCSS) + "; script-src " + sourceHash(refreshJS)

// sourceHash hashes text as a browser sees it, with its line ends normalized.
func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"css":       func() template.CSS { return template.CSS(pageCSS) },
	"script":    func() template.JS { return template.JS(refreshJS) },
	"text":      graph.Printable,
	"count":     graph.Count,
	"duration":  duration,
	"thousands": thousands,
}).Parse(pageHTML))

// Bounds on the page. Every list says how much it leaves out.
const (
	maxCards = 10
	maxRows  = 100
)

// A list is the first rows of something that may be long.
type list[T any] struct {
	Rows    []T
	Omitted int
}

func head[T any](rows []T, most int) list[T] {
	return list[T]{rows[:min(len(rows), most)], max(len(rows)-most, 0)}
}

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

	Waiting, Held, Dropped int
	Longest                time.Duration

	Faults       list[card]
	Locks, Pools list[useRow]
	Reports      list[graph.Report]
	Order        order

	query query
}

// Link is [query.link] for the template.
func (p page) Link(parameters string) string { return p.query.link(parameters) }

var tones = map[graph.Health]string{graph.Deadlocked: "bad", graph.Stalled: "warn", graph.AtRisk: "warn", graph.Unknown: "warn", graph.Quiet: "good"}

func writePage(_ context.Context, w io.Writer, s sight, q query) error {
	recent := slices.Clone(s.Reports)
	slices.Reverse(recent)
	p := page{
		Health: s.verdict.Health(), Tone: tones[s.verdict.Health()], Summary: s.verdict.Summary(),
		Program: cmp.Or(s.Program, "this program"), PID: s.PID, Time: s.Time, Notes: s.Notes, Refresh: q.refresh,
		Dropped: int(s.Totals.Dropped),
		Faults:  cards(slices.Concat(worstFirst(s.verdict.Deadlocks), s.verdict.Stalls)),
		Reports: head(recent, maxRows),
		Order:   newOrder(s.Snapshot, q),
		query:   q,
	}
	p.addUses(s)
	return pageTemplate.Execute(w, p)
}

func worstFirst(deadlocks []graph.Report) []graph.Report {
	return slices.SortedStableFunc(slices.Values(deadlocks), func(a, b graph.Report) int { return cmp.Compare(b.Bystanders, a.Bystanders) })
}

func cards(reports []graph.Report) list[card] {
	shown := head(reports, maxCards)
	cards := list[card]{Omitted: shown.Omitted}
	for _, r := range shown.Rows {
		cards.Rows = append(cards.Rows, newCard(r))
	}
	return cards
}
