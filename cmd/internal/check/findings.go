package check

import (
	"cmp"
	"context"
	"go/token"
	"path/filepath"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/baseline"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

// An outcome is what one analysis found.
type outcome struct {
	findings []finding // faults first; without those that the baseline accepts
	packages int

	accepted   []finding        // by the baseline
	gone       int              // entries of the baseline whose findings are no more
	unexamined []baseline.Entry // those that this run could not have met
}

type finding struct {
	report.Finding
	edits []analyzer.Edit // if it is Fixable
}

func reported(found []finding) []report.Finding {
	var findings []report.Finding
	for _, f := range found {
		findings = append(findings, f.Finding)
	}
	return findings
}

func (o *outcome) fixable() int {
	return len(slices.DeleteFunc(reported(o.findings), func(f report.Finding) bool { return !f.Fixable }))
}

func (o *outcome) status() error {
	if len(o.findings) > 0 {
		return cli.Findings
	}
	return nil
}

func (o *options) analyze(ctx context.Context, env *cli.Env, patterns []string, accepted baseline.Baseline) (*outcome, error) {
	program, err := o.load.Analyze(ctx, env, analyzer.New(o.config), patterns)
	if err != nil {
		return nil, err
	}
	c := newConverter(env, program)
	joined := analyzer.Join(program.Roots(), o.config)
	found := &outcome{packages: len(c.roots)}
	for _, f := range slices.Concat(joined.Findings, joined.Unused) {
		if f.Certainty == analyzer.Likely || o.config.Possible {
			found.findings = append(found.findings, c.finding(f))
		}
	}
	slices.SortStableFunc(found.findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(rank(a.Check), rank(b.Check)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	found.subtract(accepted, newScope(env, o.config, program, patterns))
	return found, nil
}

// rank puts faults first.
func rank(check analyzer.Check) int {
	return slices.Index([]analyzer.Check{analyzer.Directive, analyzer.Unordered}, check)
}

func (o *outcome) subtract(b baseline.Baseline, s *scope) {
	all := o.findings
	accepted, unmet := b.Match(reported(all))
	o.findings = nil
	for i, f := range all {
		if accepted[i] {
			o.accepted = append(o.accepted, f)
		} else {
			o.findings = append(o.findings, f)
		}
	}
	o.unexamined = slices.DeleteFunc(slices.Clone(unmet), s.covers)
	o.gone = len(unmet) - len(o.unexamined)
}

// A converter puts the analyzer's findings in the terms of package report.
type converter struct {
	env     *cli.Env
	roots   map[string]*load.Package // by directory
	sources report.Sources
}

func newConverter(env *cli.Env, program *load.Program) converter {
	c := converter{env: env, roots: make(map[string]*load.Package), sources: make(report.Sources)}
	for _, p := range program.Packages {
		if p.Root {
			c.roots[p.Dir] = p
		}
	}
	return c
}

func (c converter) finding(f analyzer.Finding) finding {
	out := finding{Finding: report.Finding{
		Check: f.Check, Place: c.place(f.Position), Message: f.Message, Trace: c.trace(f.Sides),
		Function: f.Func, Locks: lockNames(f.Locks), Source: c.sources.Line(f.Position.Filename, f.Position.Line),
	}}
	if p := c.roots[filepath.Dir(f.Position.Filename)]; p != nil {
		out.Package = cmp.Or(p.ForTest, p.PkgPath)
		// As with go vet -fix, code that is not the user's stays as it is.
		if len(f.Fix) > 0 && p.Module != nil && p.Module.Main {
			out.Fixable, out.edits = true, f.Fix
		}
	}
	return out
}

func (c converter) place(p token.Position) report.Place {
	return report.Place{File: c.env.Rel(p.Filename), Line: p.Line, Column: p.Column}
}

func (c converter) trace(sides []analyzer.Side) []report.Step {
	trace := []report.Step{}
	for i, side := range sides {
		for _, step := range side.Steps {
			trace = append(trace, report.Step{Chain: i, Place: c.place(step.Position), Function: step.Func, Message: step.Text})
		}
	}
	return trace
}

func lockNames(classes []analyzer.Class) []string {
	var names []string
	for _, class := range classes {
		if class != (analyzer.Class{}) {
			names = append(names, class.Package+"."+class.Name)
		}
	}
	slices.Sort(names)
	return names
}
