// Package explain is the explain subcommand.
package explain

import (
	"context"
	"flag"
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/hang"
	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/render"
)

// Command turns a goroutine dump into the deadlock.
var Command = &cli.Command{
	Name:    "explain",
	Summary: "find the deadlock in a goroutine dump",
	Usage:   "[flags] DUMP [packages]",
	Doc: `A goroutine dump shows who waits for a lock, but not who holds it. Explain works
that out from the source, and prints each deadlock, and the holder of every
other lock that is waited for. The program need not have used lockgraph.

DUMP is a file, - for standard input, or the URL of a pprof endpoint. It may be
the output of SIGQUIT, a panic or a test timeout, or a goroutine profile with
debug=1 or debug=2, in the midst of other log lines; at most 512 MiB. The
packages, ./... by default, should be the source that the program was built
from. With no source, the waiters are grouped by lock and call site.

The exit status is 1 for a deadlock or a leaked lock, 0 for a program that is
only busy, and 2 if there is no dump or the source does not match it.`,
	Example: `lockgraph explain dump.txt ./...
go test ./store 2>&1 | lockgraph explain - ./store
lockgraph explain -format=svg http://localhost:6060/debug/pprof/ > hang.svg`,
	Setup: func(flags *flag.FlagSet) cli.Action {
		o := &options{format: render.Text, load: load.Flags(flags)}
		flags.Var(&o.format, "format", "output `format`: text, json, dot or svg")
		flags.IntVar(&o.dump, "dump", 0, "of several dumps in the input, explain the `n`th instead of the last")
		return o.run
	},
}

type options struct {
	format render.Format
	dump   int
	load   *load.Options
}

func (o *options) run(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) == 0 {
		return cli.Usagef("no dump given: name a file, a pprof URL, or - for standard input")
	}
	dumps, err := readDumps(ctx, env, args[0])
	if err != nil {
		return err
	}
	d, choice, err := o.choose(dumps)
	if err != nil {
		return err
	}
	program, lack, err := o.analyze(ctx, env, args[1:])
	if err != nil {
		return err
	}
	e := explain(d, infer.NewSource(program, env.Rel), choice, lack)
	if err := render.Write(ctx, env.Stdout, o.format, e.Snapshot); err != nil {
		return err
	}
	return status(e.Verdict)
}

// choose returns the dump to explain, with a note if there are others.
func (o *options) choose(dumps []*dump.Dump) (d *dump.Dump, note string, err error) {
	switch n := len(dumps); {
	case o.dump < 0 || o.dump > n:
		return nil, "", cli.Usagef("-dump=%d: the input holds %s", o.dump, count(n, "dump"))
	case n == 1:
		return dumps[0], "", nil
	case o.dump == 0:
		return dumps[n-1], fmt.Sprintf("The input holds %d dumps. This is the last, from line %d; -dump=N picks another.", n, dumps[n-1].Line), nil
	default:
		return dumps[o.dump-1], fmt.Sprintf("The input holds %d dumps. This is number %d, from line %d.", n, o.dump, dumps[o.dump-1].Line), nil
	}
}

// analyze loads the source. If the user named no packages and there are none
// that load, that is not an error: it returns no program, and why.
func (o *options) analyze(ctx context.Context, env *cli.Env, patterns []string) (program *load.Program, lack, err error) {
	a := analyzer.New(analyzer.Config{Disabled: map[analyzer.Check]bool{analyzer.Unordered: true}})
	if len(patterns) > 0 {
		program, err = o.load.Analyze(ctx, env, a, patterns)
		return program, nil, err
	}
	program, lack = o.load.Analyze(ctx, env, a, []string{"./..."})
	return program, lack, ctx.Err()
}

func explain(d *dump.Dump, source *infer.Source, choice string, lack error) hang.Explanation {
	r := source.Read(d)
	e := hang.Explain(r)
	e.Snapshot.Notes = append(e.Snapshot.Notes, notes(r, e, choice, lack)...)
	return e
}

func status(v hang.Verdict) error {
	switch v {
	case hang.Hangs:
		return cli.Findings
	case hang.Undecided:
		return cli.Failed
	}
	return nil
}
