package provoke

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

// maxListed bounds each list that is no finding, unless -v is given.
const maxListed = 10

func (o *options) print(env *cli.Env, r *result) error {
	if o.json {
		encoder := json.NewEncoder(env.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	p := printer{verbose: o.verbose || o.replay.given}
	for _, h := range r.Hangs {
		p.hang(h)
	}
	p.suspicions(r.Suspicions)
	p.failures(r.Failures)
	for _, note := range r.Notes {
		p.line(0, "lockgraph: %s", note)
	}
	if o.replay.given {
		p.line(0, "lockgraph: the replay %s", replayed(r))
	} else {
		p.summary(r)
	}
	_, err := io.WriteString(env.Stdout, p.String())
	return err
}

type printer struct {
	strings.Builder
	verbose bool
}

func (p *printer) line(depth int, format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		p.WriteString(strings.Repeat("    ", depth) + strings.TrimSuffix(line, "\n") + "\n")
	}
}

func (p *printer) hang(h hangResult) {
	for _, r := range h.Reports {
		p.line(0, "%s", r)
	}
	if len(h.Delays) == 0 {
		p.line(0, "%s in %s hung with no delay", h.Test, h.Package)
	} else {
		p.line(0, "%s in %s hung when", h.Test, h.Package)
	}
	for _, delay := range h.Delays {
		p.line(1, "%s", delay)
	}
	if len(h.OtherTests) > 0 {
		p.line(0, "The same happened in %s", strings.Join(h.OtherTests, ", "))
	}
	if h.Attempts > 0 {
		p.line(0, "This schedule hung in %d of %d more runs. To repeat it:", h.Repeated, h.Attempts)
	} else {
		p.line(0, "To repeat it:")
	}
	p.line(1, "%s", h.Replay)
	p.WriteString("\n")
}

func (p *printer) suspicions(all []suspicionResult) {
	for _, v := range verdicts {
		var lines []string
		for _, u := range all {
			if u.Verdict != v {
				continue
			}
			line := fmt.Sprintf("%s:%d: %s: %s", u.File, u.Line, u.Check, u.Message)
			if v == reached {
				line += fmt.Sprintf(" (%s aimed at it)", report.Count(u.Runs, "run"))
			}
			lines = append(lines, line)
		}
		p.list(map[verdict]string{
			reproduced: "Suspicions that were reproduced:",
			reached:    "Suspicions that were reached, but did not hang, which does not clear them:",
			unreached:  "Suspicions that no test reached, and so were not tried:",
		}[v], lines)
	}
}

func (p *printer) failures(all []failureResult) {
	lines := map[bool][]string{}
	for _, f := range all {
		entry := printer{}
		entry.line(0, "%s in %s, in %s: %s", f.Test, f.Package, report.Count(f.Runs, "run"), f.Message)
		if p.verbose {
			for _, lead := range f.Leads {
				entry.line(1, "%s", lead)
			}
			entry.line(1, "%s", f.Output)
			entry.line(1, "%s", strings.Join(append(f.Delays, f.Replay), "\n"))
		}
		lines[f.Calm] = append(lines[f.Calm], entry.String())
	}
	p.list("Tests that went wrong under delay without a certain hang, which is no finding:", lines[false])
	p.list("Tests that fail with no delay, and so were not searched:", lines[true])
}

func (p *printer) list(heading string, entries []string) {
	if len(entries) == 0 {
		return
	}
	p.line(0, "%s", heading)
	for i, entry := range entries {
		if i == maxListed && !p.verbose {
			p.line(1, "and %d more, which -v lists", len(entries)-i)
			break
		}
		p.line(1, "%s", entry)
	}
	p.WriteString("\n")
}

func (p *printer) summary(r *result) {
	found := "no hang"
	if len(r.Hangs) > 0 {
		found = report.Count(len(r.Hangs), "hang")
	}
	parts := []string{fmt.Sprintf("%s in %s of %s (%v, -seed=%d)", found, report.Count(r.Runs, "run"), report.Count(r.Tests.Searched, "test"), r.Elapsed.Round(time.Second/10), r.Seed)}
	if r.Interrupted {
		parts = append(parts, "the search was interrupted")
	}
	if n := r.Tests.Sequential; n > 0 {
		parts = append(parts, report.Count(n, "test")+" had no two goroutines to reorder")
	}
	if n := r.Tests.Unfinished; n > 0 {
		parts = append(parts, report.Count(n, "test")+" did not get through a first run")
	}
	if len(r.Hangs) == 0 {
		parts = append(parts, "other schedules may still hang")
	}
	p.line(0, "lockgraph: %s", strings.Join(parts, "; "))
}

func replayed(r *result) string {
	runs := report.Count(max(r.Runs-1, 0), "run") // The first is the calm one.
	switch {
	case len(r.Hangs) > 0:
		return "hung"
	case r.Interrupted:
		return "was interrupted after " + runs
	case len(r.Failures) > 0:
		return "did not hang for certain in " + runs + ", but the test went wrong"
	}
	return "passed in " + runs
}
