// Package order is the command "lockgraph order".
package order

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
)

// Command is "lockgraph order".
var Command = &cli.Command{
	Name:    "order",
	Summary: "print the lock order that the code follows, as declarations",
	Usage:   "[flags] [packages]",
	Doc: `Order prints the order in which the packages take their locks, as
//lockgraph:order comments. Paste each group into the file that it names. From
then on unordered is quiet about those locks, and any inversion is a cycle.
The locks of other packages are named only where unordered reports them.

Where the code takes a pair in both orders, the prevailing one is printed. The
places that run against it go to standard error, and the exit status is 1.`,
	Example: "lockgraph order ./...",
	Setup: func(flags *flag.FlagSet) cli.Action {
		options := load.Flags(flags)
		strict := flags.Bool("strict", false, "declare enough to quiet check -strict")
		return func(ctx context.Context, env *cli.Env, patterns []string) error {
			program, err := options.Load(ctx, env, patterns)
			if err != nil {
				return err
			}
			return cmp.Or(program.Incomplete, write(env, analyzer.Join(program.Roots(), analyzer.Config{Strict: *strict})))
		}
	},
}

func write(env *cli.Env, program *analyzer.Program) error {
	if _, err := io.WriteString(env.Stdout, declarations(env, program.Orders)); err != nil {
		return err
	}
	if against := inversions(env, program.Edges); against != "" {
		fmt.Fprintf(env.Stderr, "lockgraph: these run against the order; 'lockgraph check' shows both sides:\n%s", against)
		return cli.Findings
	}
	if len(program.Orders) == 0 {
		fmt.Fprintln(env.Stderr, "lockgraph: there is no order to declare")
	}
	return nil
}

// declarations returns nothing but Go comments, so any part can be pasted.
func declarations(env *cli.Env, orders []analyzer.Order) string {
	var groups []string
	for _, order := range orders {
		groups = append(groups, fmt.Sprintf("// The lock order of %s, for %s:\n//\n%s\n",
			order.Package, env.Rel(order.File), strings.Join(order.Lines, "\n")))
	}
	return strings.Join(groups, "\n")
}

// inversions lists the first place of each pair that runs against the order.
func inversions(env *cli.Env, edges []analyzer.Edge) string {
	var b strings.Builder
	listed := make(map[[2]analyzer.Class]bool)
	for _, edge := range edges {
		if pair := [2]analyzer.Class{edge.From, edge.To}; edge.Inverted && !listed[pair] {
			listed[pair] = true
			at := edge.Taken[0].Position
			held := edge.From.String()
			if edge.From == edge.To {
				held = "another"
			}
			fmt.Fprintf(&b, "\t%s:%d: takes %s while holding %s\n", env.Rel(at.Filename), at.Line, edge.To, held)
		}
	}
	return b.String()
}
