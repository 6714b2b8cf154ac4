// Package cli dispatches a command line to a subcommand, prints help, and
// turns the outcome into an exit status.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An App is the lockgraph command: its subcommands, and its other help topics.
type App struct {
	Commands []*Command
	Checks   []Topic
}

// A Command is one subcommand and its help.
type Command struct {
	Name    string
	Summary string // one lower-case line, for the list of commands
	Usage   string // what follows the name: "[flags] [packages]"
	Doc     string // paragraphs, wrapped at 80 columns
	Example string // command lines, one a line

	// Setup declares the command's flags and returns the action that reads
	// them. It is called once per run, and for help.
	Setup func(*flag.FlagSet) Action

	// RawArgs hands the action every argument unparsed, for a command that
	// wraps another. Only a lone -h or -help is still taken as a call for help.
	RawArgs bool
}

// An Action runs a command on the arguments that are left after its flags.
// A [Status] ends the process silently with that status. Any other error is
// printed, and the status is 2.
type Action func(ctx context.Context, env *Env, args []string) error

// A Status is an error that only sets the exit status.
type Status int

// The statuses of a command that did not end clean.
const (
	Findings Status = 1 // it ran, and has printed what it found
	Failed   Status = 2 // it could not run
)

// Error implements the error interface.
func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake in the command line.
type usageError struct{ error }

// Usagef returns an error about the command line. It is printed with a
// pointer to the command's help.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Run runs the command line args, which leaves out the program's name, and
// returns the exit status.
func (a *App) Run(ctx context.Context, env *Env, args []string) int {
	if len(args) == 0 {
		fmt.Fprint(env.Stderr, a.overview())
		return int(Failed)
	}
	name := canonical(args[0])
	c := a.command(name)
	if c == nil {
		fmt.Fprintf(env.Stderr, "lockgraph: unknown command %q\nRun 'lockgraph help' for the list of commands.\n", name)
		return int(Failed)
	}
	return c.exitStatus(env, c.run(ctx, env, args[1:]))
}

// canonical maps the flags that people try on any program to their command.
func canonical(name string) string {
	switch {
	case isHelpFlag(name):
		return "help"
	case name == "-version" || name == "--version":
		return "version"
	}
	return name
}

func isHelpFlag(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

func (a *App) commands() []*Command {
	return slices.Concat(a.Commands, []*Command{a.helpCommand(), versionCommand})
}

func (a *App) command(name string) *Command {
	for _, c := range a.commands() {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func (c *Command) run(ctx context.Context, env *Env, args []string) error {
	flags, action := c.setup()
	args, err := c.parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(env.Stdout, c.help())
		return err
	case err != nil:
		return usageError{err}
	}
	return action(ctx, env, args)
}

func (c *Command) setup() (*flag.FlagSet, Action) {
	flags := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags, c.Setup(flags)
}

// parse sets flags and returns the operands. As with go test, flags may
// follow operands; "--" ends them.
func (c *Command) parse(flags *flag.FlagSet, args []string) ([]string, error) {
	if c.RawArgs {
		if len(args) == 1 && isHelpFlag(args[0]) {
			return nil, flag.ErrHelp
		}
		return args, nil
	}
	var operands []string
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if parsed := len(args) - len(rest); len(rest) == 0 || parsed > 0 && args[parsed-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
}

func (c *Command) exitStatus(env *Env, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Status](err); ok {
		return int(status)
	}
	fmt.Fprintf(env.Stderr, "lockgraph %s: %s\n", c.Name, strings.TrimRight(err.Error(), "\n"))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(env.Stderr, "Run 'lockgraph help %s' for usage.\n", c.Name)
	}
	return int(Failed)
}
