// Package provoke is the command "lockgraph provoke". It runs tests under schedules
// that are chosen to make them hang.
//
// Each run is one test in a process of its own. A test first has a calm run, with no
// delay, which shows its scheduling points. Then it is aimed at each suspicion that it
// reaches, and explored without one. The binary alone judges whether a run has hung.
// Last, the schedule of each hang is shrunk to the steps that matter.
package provoke

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/gocmd"
)

// Command is "lockgraph provoke".
var Command = &cli.Command{
	Name:    "provoke",
	Summary: "run tests under schedules that make a rare hang happen",
	Usage:   "[flags] [packages]",
	Doc: `Provoke runs the packages' tests again and again, and delays their goroutines at
locks, channels, WaitGroups and Conds. It first aims at what the analyzer and a
calm run suspect, then looks for orders that it has not seen. It changes no file.

A hang counts only if it is certain with every delay lifted. Each comes with its
report, the delays that matter, and a command that repeats it. A test that only
fails or times out under delay is listed apart.

The exit status is 1 for a hang, 0 for none, which is no all-clear, and 2 if no
test could be searched, a replay's sites are gone, or the search was interrupted.`,
	Example: `lockgraph provoke ./...
lockgraph provoke -for=10m -race -run 'Close|Shutdown' ./pool`,
	Setup: setup,
}

type options struct {
	budget          time.Duration
	seed            uint64
	run, skip, tags string
	race, short     bool
	processes       int
	failFast        bool
	json, verbose   bool
	replay          replayFlag
}

func setup(flags *flag.FlagSet) cli.Action {
	o := new(options)
	flags.DurationVar(&o.budget, "for", time.Minute, "how long to search, not counting the build and the shrinking of a hang")
	flags.Uint64Var(&o.seed, "seed", 0, "draw the schedules from this `number` (default: a new one, which is printed)")
	flags.StringVar(&o.run, "run", "", "search only the tests that match `regexp`")
	flags.StringVar(&o.skip, "skip", "", "leave out the tests that match `regexp`")
	flags.StringVar(&o.tags, "tags", "", "build `tags`, as for go build")
	flags.BoolVar(&o.race, "race", false, "build with the race detector")
	flags.BoolVar(&o.short, "short", false, "tell the tests to be short")
	flags.IntVar(&o.processes, "p", 0, "run at most `n` tests at once (default: as many as keep every core busy)")
	flags.BoolVar(&o.failFast, "failfast", false, "stop at the first hang")
	flags.BoolVar(&o.json, "json", false, "print the result as JSON")
	flags.BoolVar(&o.verbose, "v", false, "list every suspicion, and give each failure's output and replay command")
	flags.Var(&o.replay, "replay", "run one `schedule`, as an earlier search printed it")
	return o.provoke
}

func (o *options) provoke(ctx context.Context, env *cli.Env, patterns []string) error {
	if o.budget <= 0 || o.processes < 0 {
		return cli.Usagef("-for must be positive, and -p cannot be negative")
	}
	if o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1e6)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	scratch, err := os.MkdirTemp("", "lockgraph-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	s, err := o.prepare(ctx, env, scratch, patterns)
	if ctx.Err() != nil {
		return errors.New("interrupted before any test had run")
	} else if err != nil {
		return err
	}
	if o.replay.given {
		err = s.replay(ctx, o.replay.Steps, o.budget)
	} else {
		s.search(ctx, o.budget)
		s.shrinkAll(ctx)
	}
	s.progress.Erase()
	if err != nil {
		return err
	}
	r := o.result(env, s, ctx.Err() != nil)
	return cmp.Or(o.print(env, r), r.status())
}

func (o *options) prepare(ctx context.Context, env *cli.Env, scratch string, patterns []string) (*search, error) {
	progress := env.Progress()
	defer progress.Erase()
	building := time.AfterFunc(2*time.Second, func() { progress.Show("building the tests; the first time, that takes in the standard library") })
	binaries, err := gocmd.BuildTests(ctx, env, scratch, o.buildFlags(), patterns)
	if building.Stop(); err != nil {
		return nil, err
	}
	r := &runner{scratch: scratch, run: o.run, skip: o.skip, short: o.short}
	tests, err := r.list(ctx, binaries)
	if err != nil {
		return nil, err
	}
	s := newSearch(tests, r.try, o.seed, runtime.GOMAXPROCS(0))
	s.progress, s.processes, s.failFast, s.home = progress, o.processes, o.failFast, env.Dir
	if !o.replay.given {
		s.suspicions, s.unread = o.findings(ctx, env, patterns)
	}
	return s, nil
}

func (o *options) buildFlags() (flags []string) {
	if o.race {
		flags = append(flags, "-race")
	}
	if o.tags != "" {
		flags = append(flags, fmt.Sprint("-tags=", o.tags))
	}
	return flags
}
