package provoke

import (
	"context"
	"go/token"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// A line is one in a file, as a stack names it.
type line struct {
	path   string
	number int
}

func lineAt(p token.Position) line { return line{filepath.ToSlash(p.Filename), p.Line} }

func lineOf(f graph.Frame) line { return line{f.File, f.Line} }

// A suspicion is a hang that the analyzer, or a run that did not hang, holds to be possible.
type suspicion struct {
	check   analyzer.Check
	at      line
	message string
	// predicted says that it comes from a run.
	predicted bool
	// ends lists the lines at which its sides end, among which are its waits, and steps those that lead there.
	ends, steps []line

	// reached counts the tests that get to it, and most is the largest number of its lines that one does.
	reached, most int
	// aims holds the runs still to be made. Started counts the others, and tries those of them that have ended.
	aims           []job
	started, tries int
	reproduced     bool
}

// findings returns the analyzer's suspicions, and why it could not read some of the source.
func (o *options) findings(ctx context.Context, env *cli.Env, patterns []string) (all []*suspicion, unread error) {
	tags := o.tags
	if o.race {
		tags = "race," + tags
	}
	program, err := (&load.Options{Tags: tags, Tests: true}).Load(ctx, env, patterns)
	if err != nil {
		return nil, err
	}
	for _, f := range analyzer.Join(program.Roots(), analyzer.Config{Possible: true}).Findings {
		if f.Check != analyzer.Directive && f.Check != analyzer.Unlock { // Neither is a hang.
			all = append(all, suspect(f))
		}
	}
	// A bypass of the ordered helper that is part of a cycle suspects the same hang.
	return slices.DeleteFunc(slices.Clone(all), func(u *suspicion) bool {
		return u.check == analyzer.Unordered && slices.ContainsFunc(all, func(v *suspicion) bool { return v.check == analyzer.Cycle && slices.Contains(v.ends, u.at) })
	}), program.Incomplete
}

func suspect(f analyzer.Finding) *suspicion {
	u := &suspicion{check: f.Check, at: lineAt(f.Position), message: f.Summary}
	for n, side := range f.Sides {
		holds := f.Check == analyzer.Cycle && n%2 == 0 // A cycle has two sides for each edge.
		for i, step := range side.Steps {
			if i == len(side.Steps)-1 && !holds {
				u.ends = append(u.ends, lineAt(step.Position))
			} else {
				u.steps = append(u.steps, lineAt(step.Position))
			}
		}
	}
	if f.Check != analyzer.Cycle {
		u.ends = append(u.ends, u.at)
	}
	return u
}

// predicted makes a suspicion of a cycle or a reread that a run of t has learned.
func predicted(r graph.Report, t *test) *suspicion {
	u := &suspicion{check: analyzer.Cycle, message: r.Summary(), predicted: true}
	if r.Kind == graph.Reread {
		u.check = analyzer.Reread
	}
	own := func(stack graph.Stack) line {
		i := slices.IndexFunc(stack, func(f graph.Frame) bool { return len(t.pointsOn([]line{lineOf(f)})) > 0 })
		return lineOf(stack[max(i, 0):].Site())
	}
	for _, e := range r.Edges {
		u.ends, u.steps = append(u.ends, own(e.ToStack)), append(u.steps, own(e.FromStack))
		u.at = u.ends[0]
	}
	return u
}

// covers reports whether trying u tries v too.
func (u *suspicion) covers(v *suspicion) bool {
	return u.check == v.check && !slices.ContainsFunc(v.ends, func(l line) bool { return !slices.Contains(u.ends, l) })
}

func (t *test) pointsOn(lines []line) (points []*point) {
	for _, p := range t.points {
		if slices.Contains(lines, line{p.Path, p.Line}) {
			points = append(points, p)
		}
	}
	return points
}

// meets reports whether has is true of enough of the suspicion's ends: all of a cycle's, which
// are all waits, and otherwise one, since a side may end at a line such as a return.
func (u *suspicion) meets(has func(line) bool) bool {
	if u.check == analyzer.Cycle {
		return !slices.ContainsFunc(u.ends, func(l line) bool { return !has(l) })
	}
	return slices.ContainsFunc(u.ends, has)
}

// explains reports whether a hang is the one that was suspected.
func (u *suspicion) explains(r graph.Report) bool {
	return u.meets(func(l line) bool {
		return slices.ContainsFunc(r.Waiters, func(g graph.Goroutine) bool {
			return g.Wait != nil && slices.ContainsFunc(g.Wait.Stack, func(f graph.Frame) bool { return lineOf(f) == l })
		})
	})
}

// maxAimed is how many tests are aimed at one suspicion, unless a later one gets to more of its lines.
const maxAimed = 3

// offer aims a test at the suspicion, if it gets there.
func (u *suspicion) offer(t *test) {
	if !u.meets(func(l line) bool { return len(t.pointsOn([]line{l})) > 0 }) {
		return
	}
	ends, all := t.pointsOn(u.ends), t.pointsOn(slices.Concat(u.ends, u.steps))
	if u.reached++; t.state != ready || len(u.aims)+u.started >= maxAimed*maxAims && len(all) <= u.most {
		return
	}
	var aims []job
	for _, steps := range t.aimsAt(ends, all) {
		aims = append(aims, job{test: t, purpose: aiming, steps: steps, suspicion: u})
	}
	if len(all) > u.most {
		u.aims, u.most = append(aims, u.aims...), len(all)
	} else {
		u.aims = append(u.aims, aims...)
	}
}

// maxAims bounds the schedules of one test for one suspicion.
const maxAims = 12

// aimsAt holds goroutines at the waits until they are all there. Then it holds
// one at a time: until another is at a wait, or uses the same object, or for long.
func (t *test) aimsAt(ends, all []*point) (aims [][]overlay.Step) {
	until := func(p *point, share time.Duration, others ...*point) overlay.Step {
		step := t.spread(p, max(t.long()/share, shortest))
		for _, q := range others {
			if q != p || len(others) == 1 {
				step.Until = append(step.Until, q.Site)
			}
		}
		return step
	}
	for _, share := range []time.Duration{1, 16} { // A short wait reaches more visits.
		var meeting []overlay.Step
		for _, p := range ends[:min(len(ends), maxSteps)] {
			meeting = append(meeting, until(p, share, ends...))
		}
		aims = append(aims, meeting)
	}
	for _, p := range all {
		aims = append(aims, []overlay.Step{until(p, 1)})
	}
	for _, p := range ends {
		for _, q := range slices.Concat(p.next, p.prior) {
			aims = append(aims, []overlay.Step{until(p, 1, q)})
		}
	}
	return aims[:min(len(aims), maxAims)]
}
