// Package explain is the explain subcommand.
package explain

import (
	"context"
	"flag"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/render"
)

// Command turns a goroutine dump into the cause of the hang.
var Command = &cli.Command{
	Name:    "explain",
	Summary: "find the cause of a hang in a goroutine dump",
	Usage:   "[flags] DUMP [packages]",
	Doc: `A goroutine dump shows who waits, but not for whom. Explain works that out from
the source, for locks, channels, WaitGroups, Conds, contexts and pools. It prints
each deadlock, each wait that nobody can end any more, and the holder of every
other lock that is waited for. The program need not have used lockgraph.

DUMP is a file, - for standard input, or the URL of pprof or of /debug/locks, from
which two dumps are taken. It may be the output of SIGQUIT, a panic or a test
timeout, or a goroutine or goroutineleak profile, in the midst of any log. Every
dump in it is judged. The packages, ./... by default, should be the source that the
program was built from. With no source, the goroutines are grouped by their wait.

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
	source, err := o.source(ctx, env, args[1:])
	if err != nil {
		return err
	}
	a := judgeAll(dumps, source, isURL(args[0]))
	if err := render.Write(ctx, env.Stdout, o.format, a.snapshot); err != nil {
		return err
	}
	return [...]error{noHang: nil, cannotTell: cli.Failed, hangs: cli.Findings}[a.verdict]
}

// source loads the packages. If the user named none, it is no error if none load.
func (o *options) source(ctx context.Context, env *cli.Env, patterns []string) (s source, err error) {
	named := len(patterns) > 0
	if !named {
		patterns = []string{"./..."}
	}
	program, err := o.load.Load(ctx, env, patterns)
	switch {
	case err == nil:
		return source{stacks.NewProgram(program.Roots(), env.Rel), program.Incomplete}, nil
	case named:
		return source{}, err
	}
	return source{stacks.NewProgram(nil, env.Rel), err}, ctx.Err()
}
