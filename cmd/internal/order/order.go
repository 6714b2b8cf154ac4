// Package order is the command "lockgraph order".
package order

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"go/token"
	"io"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
)

// Command is "lockgraph order".
var Command = &cli.Command{
	Name:    "order",
	Summary: "declare the lock order that the code follows",
	Usage:   "[flags] [packages]",
	Doc: `Order prints the //lockgraph:order comments that the packages lack: the fewest
that quiet unordered. With -w it writes each beside its locks. From then on any
inversion is a cycle.

It declares nothing that some code contradicts. Those pairs, and the places that
run against the order, go to standard error, and the exit status is 1.`,
	Example: "lockgraph order -w ./...",
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &command{load: load.Flags(flags)}
		flags.BoolVar(&c.strict, "strict", false, "declare every nesting, across packages too, as check -strict wants")
		flags.BoolVar(&c.write, "w", false, "write the declarations into the source")
		return c.run
	},
}

type command struct {
	load          *load.Options
	strict, write bool
}

func (c *command) run(ctx context.Context, env *cli.Env, patterns []string) error {
	program, err := c.load.Load(ctx, env, patterns)
	if err != nil {
		return err
	}
	joined := analyzer.Join(program.Roots(), analyzer.Config{Strict: c.strict})
	all := joined.Orders()
	orders := slices.DeleteFunc(slices.Clone(all), func(o analyzer.Order) bool { return o.Against.IsValid() })
	switch {
	case c.write && program.Incomplete != nil:
		return fmt.Errorf("%w\nNothing is written until all the packages can be checked", program.Incomplete)
	case len(orders) == 0:
		fmt.Fprintln(env.Stderr, "lockgraph: there is no order to declare")
	case c.write:
		err = write(ctx, env, program, orders)
	default:
		_, err = io.WriteString(env.Stdout, declarations(env, orders))
	}
	return cmp.Or(err, program.Incomplete, complain(env, all, joined.Edges()))
}

// complain lists what keeps the order from being whole, and returns [cli.Findings] if anything does.
func complain(env *cli.Env, orders []analyzer.Order, edges []analyzer.Edge) (status error) {
	at := func(p token.Position) string { return fmt.Sprintf("%s:%d", env.Rel(p.Filename), p.Line) }
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(env.Stderr, "lockgraph: %s:\n\t%s\n", title, strings.Join(lines, "\n\t"))
			status = cli.Findings
		}
	}
	var undeclared, inverted []string
	for _, o := range orders {
		if o.Against.IsValid() {
			undeclared = append(undeclared, fmt.Sprintf("%s: %s < %s, against %s", at(o.Nesting), o.Names[0], o.Names[1], at(o.Against)))
		}
	}
	listed := make(map[[2]analyzer.Class]bool)
	for _, e := range edges {
		if pair, held := [2]analyzer.Class{e.From, e.To}, e.From.String(); e.Inverted && !listed[pair] {
			if listed[pair] = true; e.From == e.To {
				held = "another"
			}
			inverted = append(inverted, fmt.Sprintf("%s: takes %s while holding %s", at(e.Taken[0].Position), e.To, held))
		}
	}
	list("these are not declared, since the locks can be taken the other way round too", undeclared)
	list("these run against the order; 'lockgraph check' shows both sides", inverted)
	return status
}
