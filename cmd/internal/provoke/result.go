package provoke

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// resultVersion is that of the format of -json.
const resultVersion = 1

// A result is what both forms of output show.
type result struct {
	Version     int           `json:"version"`
	Seed        uint64        `json:"seed"`
	Elapsed     time.Duration `json:"elapsed_ns"`
	Runs        int           `json:"runs"`
	Interrupted bool          `json:"interrupted"`
	Tests       census        `json:"tests"`

	Hangs      []hangResult      `json:"hangs"`
	Suspicions []suspicionResult `json:"suspicions"`
	Failures   []failureResult   `json:"failures"`
	// Notes say what else was not examined, or was assumed.
	Notes []string `json:"notes"`
}

// A census counts the tests by what became of them.
type census struct {
	Searched   int `json:"searched"`
	Sequential int `json:"sequential"`
	Broken     int `json:"broken"`
	Unfinished int `json:"unfinished"`
}

// A scene is a test under a schedule.
type scene struct {
	Package string   `json:"package"`
	Test    string   `json:"test"`
	Delays  []string `json:"delays"`
	Replay  string   `json:"replay"`
}

type hangResult struct {
	scene
	Reports []graph.Report `json:"reports"`
	// Repeated of Attempts further runs under the schedule hung.
	Repeated   int      `json:"repeated"`
	Attempts   int      `json:"attempts"`
	OtherTests []string `json:"other_tests,omitempty"`
}

type failureResult struct {
	scene
	// Calm says that the test fails with no delay, and so was not searched.
	Calm    bool           `json:"calm"`
	Runs    int            `json:"runs"`
	Message string         `json:"message"`
	Output  string         `json:"output"`
	Leads   []graph.Report `json:"leads,omitempty"`
}

type suspicionResult struct {
	Check   analyzer.Check `json:"check"`
	File    string         `json:"file"`
	Line    int            `json:"line"`
	Message string         `json:"message"`
	// Predicted says that it comes from a run, not from the analyzer.
	Predicted bool    `json:"predicted"`
	Verdict   verdict `json:"verdict"`
	Runs      int     `json:"runs"`
}

// A verdict is what became of a suspicion.
type verdict string

const (
	reproduced verdict = "reproduced"
	reached    verdict = "reached"
	unreached  verdict = "unreached"
)

var verdicts = []verdict{reproduced, reached, unreached}

func (u *suspicion) verdict(hangs []*hang) verdict {
	switch {
	case u.reproduced || slices.ContainsFunc(hangs, func(h *hang) bool { return slices.ContainsFunc(h.reports, u.explains) }):
		return reproduced
	case u.reached > 0:
		return reached
	}
	return unreached
}

func (o *options) result(env *cli.Env, s *search, interrupted bool) *result {
	r := &result{
		Version: resultVersion, Seed: o.seed, Elapsed: s.elapsed, Runs: s.runs, Interrupted: interrupted,
		Hangs: []hangResult{}, Suspicions: []suspicionResult{}, Failures: []failureResult{}, Notes: append([]string{}, s.remarks...),
	}
	for _, h := range s.hangs {
		r.Hangs = append(r.Hangs, hangResult{o.scene(h.test, h.witness), h.reports, h.repeated, h.attempts, h.others})
	}
	for _, u := range s.suspicions {
		r.Suspicions = append(r.Suspicions, suspicionResult{u.check, env.Rel(filepath.FromSlash(u.at.path)), u.at.number, u.message, u.predicted, u.verdict(s.hangs), u.tries})
	}
	slices.SortStableFunc(r.Suspicions, func(a, b suspicionResult) int {
		return a.rank() - b.rank()
	})
	for _, t := range s.tests {
		if r.Tests.count(t.state); t.failure != nil {
			_, message := mishapOf(*t.failure)
			r.Failures = append(r.Failures, failureResult{o.scene(t, *t.failure), t.state == broken, t.failures, message, t.failure.output, t.failure.Leads})
		}
	}
	slices.SortFunc(r.Failures, func(a, b failureResult) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Test, b.Test))
	})
	if s.unread != nil {
		r.Notes = append(r.Notes, "the analyzer did not read all of the source, so suspicions may be missing: "+s.unread.Error())
	}
	if s.full {
		r.Notes = append(r.Notes, "a test has more scheduling points than are traced, and nothing was delayed at the rest")
	}
	return r
}

// rank sorts by verdict, and then puts the faults before the many breaches of a rule.
func (u suspicionResult) rank() int {
	rank := 2 * slices.Index(verdicts, u.Verdict)
	if u.Check == analyzer.Unordered {
		rank++
	}
	return rank
}

func (o *options) scene(t *test, tr trial) scene {
	return scene{t.binary.ImportPath, t.name, inWords(tr), o.replayCommand(t, tr.steps)}
}

func (c *census) count(s state) {
	switch s {
	case ready, hung:
		c.Searched++
	case sequential:
		c.Sequential++
	case broken:
		c.Broken++
	case fresh, calming:
		c.Unfinished++
	}
}

func (r *result) status() error {
	switch {
	case len(r.Hangs) > 0:
		return cli.Findings
	case r.Interrupted:
		return cli.Failed
	case r.Tests.Searched == 0 && r.Tests.Broken+r.Tests.Unfinished > 0:
		return errors.New("no test could be searched: none that has goroutines passed in the time")
	}
	return nil
}
