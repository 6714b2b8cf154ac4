package cli_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

func echo(name string, raw bool) *cli.Command {
	return &cli.Command{
		Name: name, Summary: "say it again", Usage: "[words]", Doc: "It prints its words.",
		Example: "lockgraph " + name + " hello", RawArgs: raw,
		Setup: func(flags *flag.FlagSet) cli.Action {
			status := flags.Int("status", 0, "exit status")
			return func(_ context.Context, env *cli.Env, args []string) error {
				fmt.Fprintln(env.Stdout, args)
				switch {
				case *status < 0:
					return errors.New("it broke")
				case *status > 0:
					return fmt.Errorf("wrapped: %w", cli.Status(*status))
				}
				return nil
			}
		},
	}
}

func TestRun(t *testing.T) {
	app := cli.App{
		Commands: []*cli.Command{echo("echo", false), echo("raw", true)},
		Checks:   []cli.Topic{{Name: "leak", Summary: "a lock left held", Text: "At length."}},
	}
	for _, test := range []struct {
		args           string
		status         int
		stdout, stderr string // a part of each; "" wants none at all
	}{
		{"", 2, "", "echo       say it again"},
		{"help", 0, "leak       a lock left held", ""},
		{"--help", 0, "Commands:", ""},
		{"help echo", 0, "Example:\n\n  lockgraph echo hello\n", ""},
		{"echo -h", 0, "-status int", ""},
		{"help leak", 0, "leak: a lock left held\n\nAt length.\n", ""},
		{"help lake", 2, "", `no command or check is called "lake"`},
		{"version", 0, "lockgraph ", ""},
		{"--version", 0, " go1.", ""},
		{"ehco", 2, "", `unknown command "ehco"`},
		{"echo a -status=1 b", 1, "[a b]", ""},
		{"echo -status=7", 7, "[]", ""},
		{"echo a -- -status=1 -b", 0, "[a -status=1 -b]", ""},
		{"echo -", 0, "[-]", ""},
		{"echo -status=-1", 2, "[]", "lockgraph echo: it broke\n"},
		{"echo -bogus", 2, "", "-bogus\nRun 'lockgraph help echo' for usage.\n"},
		{"raw -status=1 -h", 0, "[-status=1 -h]", ""},
		{"raw -h", 0, "Usage: lockgraph raw [words]", ""},
	} {
		var stdout, stderr strings.Builder
		status := app.Run(t.Context(), &cli.Env{Stdout: &stdout, Stderr: &stderr}, strings.Fields(test.args))
		if status != test.status || !matches(stdout.String(), test.stdout) || !matches(stderr.String(), test.stderr) {
			t.Errorf("lockgraph %s: status %d\nstdout: %s\nstderr: %s\nwant %+v", test.args, status, &stdout, &stderr, test)
		}
	}
}

func matches(got, part string) bool { return strings.Contains(got, part) && (part != "" || got == "") }

func TestColorOnlyOnATerminal(t *testing.T) {
	device, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0) // a character device, as a terminal is
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	for setting, want := range map[string]bool{"TERM=xterm": true, "NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		env := cli.Env{Environ: []string{"TERM=vt100", setting}}
		if env.Color(device) != want || env.Color(file) || env.Color(new(strings.Builder)) {
			t.Errorf("%s: want colour %v on the device, and none elsewhere", setting, want)
		}
	}
}
