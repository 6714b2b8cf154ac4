package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

// An outcome is what one analysis found.
type outcome struct {
	program  *load.Program
	packages int
	gaps     []analyzer.Gap

	findings []analyzer.Finding // to show, faults first
	hidden   int                // possible findings that were not asked for
	accepted []analyzer.Finding // by the baseline

	gone       int               // entries of the baseline whose findings are no more
	unexamined baseline.Baseline // those that this run could not have met
}

func (o *options) analyze(ctx context.Context, env *cli.Env, patterns []string, accepted baseline.Baseline) (*outcome, error) {
	program, err := o.load.Load(ctx, env, patterns)
	if err != nil {
		return nil, err
	}
	joined := analyzer.Join(program.Roots(), o.config)
	all := joined.Findings
	if program.Incomplete == nil { // or else an ignore may be needed for what is missing
		all = append(all, joined.Unused...)
	}
	slices.SortStableFunc(all, func(a, b analyzer.Finding) int {
		return cmp.Or(cmp.Compare(a.Certainty, b.Certainty), cmp.Compare(report.Rank(a.Check), report.Rank(b.Check)),
			cmp.Compare(a.Position.Filename, b.Position.Filename), cmp.Compare(a.Position.Line, b.Position.Line))
	})
	s := newScope(env, o.config, program, patterns)
	found := &outcome{program: program, packages: len(s.dirs), gaps: joined.Gaps}
	found.sort(all, accepted, s)
	return found, nil
}

// sort decides what becomes of each finding, and of each entry of the baseline.
func (o *outcome) sort(all []analyzer.Finding, b baseline.Baseline, s *scope) {
	accepted, unmet := b.Match(all)
	for i, f := range all {
		if len(f.Fix) > 0 && o.program.Editable(f.Fix[0].File) == nil {
			f.Fix = nil
		}
		switch {
		case accepted[i]:
			o.accepted = append(o.accepted, f)
		case f.Certainty == analyzer.Likely || s.config.Possible:
			o.findings = append(o.findings, f)
		default:
			o.hidden++
		}
	}
	o.unexamined = slices.DeleteFunc(slices.Clone(unmet), s.covers)
	o.gone = len(unmet) - len(o.unexamined)
}

func (o *outcome) fixable() (n int) {
	for _, f := range o.findings {
		if len(f.Fix) > 0 {
			n++
		}
	}
	return n
}

func (o *outcome) status() error {
	if o.program.Incomplete == nil && len(o.findings) > 0 {
		return cli.Findings
	}
	return o.program.Incomplete
}

func (o *outcome) result(env *cli.Env) report.Result {
	r := report.Result{Findings: report.Findings(o.findings, env.Rel), Hidden: o.hidden, Gaps: len(o.gaps)}
	if o.program.Incomplete != nil {
		r.Error = o.program.Incomplete.Error()
	}
	return r
}
