// Package check is the command "lockgraph check".
package check

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

// Command is "lockgraph check".
var Command = &cli.Command{
	Name:    "check",
	Summary: "find deadlocks in source",
	Usage:   "[flags] [packages]",
	Doc: `Check analyzes the packages, by default the one in this directory, and their
tests. It sees them as one program, so it also finds what go vet cannot: cycles
between packages that nothing imports together, and ignores that silence nothing.

It shows the likely findings, and counts the possible ones, which -possible adds.
Results are cached under LOCKGRAPH_CACHE, or else the user's cache folder.

Every check but callout is on; -unordered=false switches one off. To silence one
finding, write "//lockgraph:ignore CHECK reason" on its line or the line above.
To accept all of today's, write a baseline. Generated files are skipped.

The exit status is 0 when clean, 1 for findings, and 2 if a pattern matches
nothing or a package does not compile; the other packages are still checked.`,
	Example: `lockgraph check ./...
lockgraph check -write-baseline .lockgraph.json ./...
lockgraph check -baseline .lockgraph.json -format=sarif ./...
lockgraph check -fix -diff ./...`,
	Setup: setup,
}

type options struct {
	load          *load.Options
	config        analyzer.Config
	format        format
	baseline      string
	writeBaseline string
	fix, diff     bool
}

func setup(flags *flag.FlagSet) cli.Action {
	o := &options{load: load.Flags(flags), format: formatText}
	o.config.Flags(flags)
	flags.BoolVar(&o.config.Verbose, "v", false, "short for -verbose")
	flags.Var(&o.format, "format", "output `format`: text, json or sarif")
	flags.StringVar(&o.baseline, "baseline", "", "report only the findings that are not in `file`")
	flags.StringVar(&o.writeBaseline, "write-baseline", "", "accept every finding, and record them in `file`")
	flags.BoolVar(&o.fix, "fix", false, "rewrite nestings to lock.InOrder where that is safe, then report what is left")
	flags.BoolVar(&o.diff, "diff", false, "print what -fix would change, and change nothing")
	return o.run
}

func (o *options) run(ctx context.Context, env *cli.Env, patterns []string) error {
	if err := o.validate(); err != nil {
		return err
	}
	accepted, err := o.readBaseline(env)
	if err != nil {
		return err
	}
	found, err := o.analyze(ctx, env, patterns, accepted)
	if err != nil {
		return err
	}
	switch {
	case found.program.Incomplete != nil && (o.writeBaseline != "" || o.diff || o.fix):
		return fmt.Errorf("%w\nNothing is written until all the packages can be checked", found.program.Incomplete)
	case o.writeBaseline != "":
		return o.record(ctx, env, found)
	case o.diff:
		return printDiff(ctx, env, found)
	case o.fix && found.fixable() > 0:
		if err := applyFixes(ctx, env, found); err != nil {
			return err
		}
		if found, err = o.analyze(ctx, env, patterns, accepted); err != nil {
			return err
		}
	}
	return o.print(env, found)
}

// validate fails before the analysis, which may be long, on what would fail after.
func (o *options) validate() error {
	switch {
	case o.diff && o.format != formatText:
		return cli.Usagef("-diff prints a diff, so it cannot go with -format=%s", o.format)
	case o.writeBaseline != "" && (o.fix || o.diff || o.baseline != "" || o.format != formatText):
		return cli.Usagef("-write-baseline cannot go with -baseline, -fix, -diff or -format")
	}
	return nil
}

// print writes the findings to standard output. Remarks go to standard error,
// and unless asked for only beside text, since tools often read both streams as one.
func (o *options) print(env *cli.Env, found *outcome) error {
	if err := o.format.write(env, found); err != nil {
		return err
	}
	if o.config.Verbose {
		for _, gap := range found.gaps {
			fmt.Fprintf(env.Stderr, "%s:%d: %s is not fully followed: %s\n", env.Rel(gap.Position.Filename), gap.Position.Line, gap.Func, gap.Reason)
		}
	}
	if o.format == formatText {
		o.remark(env, found)
	}
	return found.status()
}

func (o *options) remark(env *cli.Env, found *outcome) {
	if found.gone > 0 {
		fmt.Fprintf(env.Stderr, "lockgraph: this run did not meet %d of the baseline's findings; -write-baseline drops them\n", found.gone)
	}
	var closing []string
	switch {
	case o.baseline != "":
		closing = append(closing, fmt.Sprintf("%s, and %d accepted by %s", report.Count(len(found.findings), "new finding"), len(found.accepted), o.baseline))
	case len(found.findings) == 0:
		closing = append(closing, "no findings in "+report.Count(found.packages, "package"))
	}
	if closing = append(closing, report.Result{Hidden: found.hidden, Gaps: len(found.gaps)}.Caveats()...); closing != nil {
		fmt.Fprintln(env.Stderr, "lockgraph:", strings.Join(closing, "; "))
	}
}
