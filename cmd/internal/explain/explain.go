// Package explain is the explain subcommand.
package explain

import (
	"context"
	"flag"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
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
debug=1 or debug=2, in the midst of other log lines. Every dump in it is judged. The
packages, ./... by default, should be the source that the program was built
from. With no source, the waiters are grouped by lock and call site.

The exit status is 1 for a hang, 0 if everything was examined and there is none,
and 2 if explain cannot tell; it then says why, and what to try.`,
	Example: `lockgraph explain dump.txt ./...
go test ./store 2>&1 | lockgraph explain - ./store
lockgraph explain -format=svg http://localhost:6060/debug/pprof/ > hang.svg`,
	Setup: func(flags *flag.FlagSet) cli.Action {
		o := &options{format: render.Text, load: load.Flags(flags)}
		flags.Var(&o.format, "format", "output `format`: text, json, dot or svg")
		flags.IntVar(&o.dump, "dump", 0, "of several dumps in the input, judge only the `n`th")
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
	if o.dump < 0 || o.dump > len(dumps) {
		return cli.Usagef("-dump=%d: the input holds %s", o.dump, count(len(dumps), "dump"))
	} else if o.dump > 0 {
		dumps = dumps[o.dump-1 : o.dump]
	}
	program, lack, err := o.analyze(ctx, env, args[1:])
	if err != nil {
		return err
	}
	a := judgeAll(dumps, infer.NewSource(program, env.Rel), lack)
	if err := render.Write(ctx, env.Stdout, o.format, a.snapshot); err != nil {
		return err
	}
	return [...]error{noHang: nil, cannotTell: cli.Failed, hangs: cli.Findings}[a.verdict]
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
