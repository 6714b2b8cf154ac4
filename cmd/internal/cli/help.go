package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"
)

// A Topic is a page of help that is not about a command.
type Topic struct {
	Name    string
	Summary string // one lower-case line
	Text    string
}

func (a *App) helpCommand() *Command {
	return &Command{
		Name:    "help",
		Summary: "explain a command or a check",
		Usage:   "[command | check]",
		Doc:     "Help lists the commands and the checks, or explains one of them.",
		Example: "lockgraph help check\nlockgraph help reread",
		Setup:   func(*flag.FlagSet) Action { return a.help },
	}
}

func (a *App) help(_ context.Context, env *Env, args []string) error {
	text, err := a.helpText(args)
	if err != nil {
		return err
	}
	_, err = io.WriteString(env.Stdout, text)
	return err
}

func (a *App) helpText(args []string) (string, error) {
	switch {
	case len(args) == 0:
		return a.overview(), nil
	case len(args) > 1:
		return "", Usagef("want one topic, got %d", len(args))
	}
	if c := a.command(args[0]); c != nil {
		return c.help(), nil
	}
	for _, t := range a.Checks {
		if t.Name == args[0] {
			return fmt.Sprintf("%s: %s\n\n%s\n", t.Name, t.Summary, strings.TrimSpace(t.Text)), nil
		}
	}
	return "", fmt.Errorf("no command or check is called %q; 'lockgraph help' lists them", args[0])
}

func (a *App) overview() string {
	var b strings.Builder
	b.WriteString("Lockgraph finds deadlocks in Go programs.\n\nUsage:\n\n  lockgraph <command> [arguments]\n")
	b.WriteString("  go vet -vettool=$(which lockgraph) [packages]\n\nCommands:\n\n")
	for _, c := range a.commands() {
		fmt.Fprintf(&b, "  %-10s %s\n", c.Name, c.Summary)
	}
	b.WriteString("\nChecks:\n\n")
	for _, t := range a.Checks {
		fmt.Fprintf(&b, "  %-10s %s\n", t.Name, t.Summary)
	}
	b.WriteString("\nExit status: 0 clean, 1 findings, 2 could not run.\n")
	b.WriteString("Run 'lockgraph help NAME' for more on a command or a check.\n")
	return b.String()
}

func (c *Command) help() string {
	var b, defaults strings.Builder
	fmt.Fprintf(&b, "Usage: %s\n\n%s\n", strings.TrimSpace("lockgraph "+c.Name+" "+c.Usage), strings.TrimSpace(c.Doc))
	flags, _ := c.setup()
	flags.SetOutput(&defaults)
	if flags.PrintDefaults(); defaults.Len() > 0 {
		fmt.Fprintf(&b, "\nFlags:\n\n%s", &defaults)
	}
	fmt.Fprintf(&b, "\nExample:\n\n  %s\n", strings.ReplaceAll(strings.TrimSpace(c.Example), "\n", "\n  "))
	return b.String()
}
