// Package graphcmd is the command "lockgraph graph".
package graphcmd

import (
	"context"
	"flag"
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/hang"
	"github.com/lockgraph/lockgraph/cmd/internal/join"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/render"
	"github.com/lockgraph/lockgraph/runtime/diagram"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Command is "lockgraph graph".
var Command = &cli.Command{
	Name:    "graph",
	Summary: "draw the lock order of source, of running programs, or of both",
	Usage:   "[flags] [packages] [snapshots]",
	Doc: `Graph shows which locks are taken while which are held, with cycles marked.

Given packages, it shows what the source can do. Given one snapshot, it shows
that process, with who waits for whom. A snapshot is a file of up to 256 MiB, a
directory of *.json files, the URL of a lockhttp endpoint, or - for standard
input.

Given several snapshots, or snapshots and packages, it joins them by call site.
That shows cycles that no single process saw, which possible edges the runs
exercised, and which observed edges the analyzer did not know.

The exit status is 1 if it shows a cycle or a deadlock. SVG needs Graphviz.`,
	Example: `lockgraph graph -format=svg ./... > order.svg
lockgraph graph -format=svg -near=Server.mu ./server > server.svg
lockgraph graph 'http://localhost:6060/debug/locks?key=KEY'
lockgraph graph ./... snapshots/`,
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &command{format: render.Text, options: load.Flags(flags)}
		flags.Var(&c.format, "format", "output `format`: text, json, dot or svg")
		flags.StringVar(&c.near, "near", "", "show only the order around this `lock`, such as Account.mu")
		flags.IntVar(&c.depth, "depth", 1, "how many edges -near follows, up and down")
		return c.run
	},
}

type command struct {
	options *load.Options
	format  render.Format
	near    string
	depth   int
}

func (c *command) run(ctx context.Context, env *cli.Env, args []string) error {
	if c.depth < 1 {
		return cli.Usagef("-depth is %d; want 1 or more", c.depth)
	}
	g, err := c.gather(ctx, env, args)
	if err == nil && c.near != "" {
		g.Snapshot, err = c.cut(g.Snapshot)
	}
	if err != nil {
		return err
	}
	if err := g.write(ctx, env, c.format); err != nil {
		return err
	}
	if cycles, _ := g.Cycles(); g.incomplete == nil && len(cycles)+len(g.deadlocks()) > 0 {
		return cli.Findings
	}
	return g.incomplete
}

// cut keeps what -near asks for. A process keeps all its locks, since its goroutines refer to them.
func (c *command) cut(s graph.Snapshot) (graph.Snapshot, error) {
	s, err := diagram.Near(s, c.near, c.depth)
	if s.Classes {
		s.Locks = join.Linked(s.Locks, s.Edges)
	}
	return s, err
}

// gather reads the snapshots first, so that a bad one fails before a long analysis.
func (c *command) gather(ctx context.Context, env *cli.Env, args []string) (result, error) {
	patterns, runs, err := readArgs(ctx, env, args)
	switch {
	case err != nil:
		return result{}, err
	case len(patterns) == 0 && len(runs) == 1:
		return result{Snapshot: runs[0].Snapshot}, nil
	case len(patterns) == 0 && len(runs) > 1:
		return result{Snapshot: joined(nil, runs)}, nil
	}
	program, err := c.options.Load(ctx, env, patterns)
	if err != nil {
		return result{}, err
	}
	s := joined(join.NewSource(program), runs)
	for _, run := range runs {
		if err := finish(&s, run, stacks.NewProgram(program.Roots(), env.Rel)); err != nil {
			return result{}, fmt.Errorf("%s: %w", run.Name, err)
		}
	}
	return result{s, len(runs) > 0, program.Incomplete}, nil
}

// finish adds the hangs that a run's survey shows together with the source, but not without.
func finish(s *graph.Snapshot, run join.Run, program *stacks.Program) error {
	if run.Snapshot.Survey == nil {
		return nil
	}
	d, err := dump.OfSurvey(run.Snapshot)
	if err != nil {
		return err
	}
	known := run.Snapshot.Verdict().Deadlocks
	for _, r := range hang.Explain(d, program.Read(d.Goroutines), nil).Snapshot.Reports {
		same := func(k graph.Report) bool { return k.Kind == graph.Deadlock && slices.Contains(k.Stuck, r.Stuck[0]) }
		if r.Kind != graph.Stall && !slices.ContainsFunc(known, same) {
			r.Notes = append(r.Notes, "in "+run.Name)
			s.Reports = append(s.Reports, r)
		}
	}
	return nil
}

// joined joins source and runs, and says what would make the answer better.
func joined(source *join.Source, runs []join.Run) graph.Snapshot {
	s, edges := join.Join(source, runs), 0
	for _, run := range runs {
		edges += len(run.Snapshot.Edges)
	}
	if len(runs) > 0 && edges == 0 {
		s.Notes = append(s.Notes, "the snapshots have no edges; a program learns them only with LOCKGRAPH=order=1")
	} else if source == nil {
		s.Notes = append(s.Notes, fmt.Sprintf("%d snapshots were joined by name and call site; name their packages too, to join them by class", len(runs)))
	}
	return s
}
