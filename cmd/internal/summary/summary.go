// Package summary is the command "lockgraph summary".
package summary

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
)

// Command is "lockgraph summary".
var Command = &cli.Command{
	Name:    "summary",
	Summary: "show what the analyzer believes about a package or a function",
	Usage:   "[flags] PACKAGE [FUNC]",
	Doc: `Summary prints the record that every other command reads: what each function
takes, holds at each call, releases, waits for and signals, with each assumption
that it rests on and each bound that it met. Use it to see why there is a
finding, or why there is none.

FUNC is a function, or a method as Type.Method. Without it, the functions that
have nothing to do with locks or waits are left out.`,
	Example: `lockgraph summary ./bank
lockgraph summary ./bank Account.Close`,
	Setup: func(flags *flag.FlagSet) cli.Action {
		options := load.Flags(flags)
		return func(ctx context.Context, env *cli.Env, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return cli.Usagef("want a package, and at most one function")
			}
			program, err := options.Load(ctx, env, args[:1])
			if err != nil {
				return err
			}
			return errors.Join(write(env, program.Roots(), strings.Join(args[1:], "")), program.Incomplete)
		}
	},
}

// write prints each record, or the function from each that has it.
func write(env *cli.Env, records []*analyzer.Record, function string) error {
	var texts []string
	var missing []error
	for _, r := range records {
		var text strings.Builder
		if err := r.Print(&text, function); err != nil {
			missing = append(missing, err)
		} else {
			texts = append(texts, text.String())
		}
	}
	if texts == nil {
		return missing[0]
	}
	_, err := fmt.Fprint(env.Stdout, strings.Join(texts, "\n"))
	return err
}
