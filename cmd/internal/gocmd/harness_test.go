package gocmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/explain"
	"github.com/lockgraph/lockgraph/cmd/internal/graphcmd"
)

// The tests run the real go command on the modules in testdata/overlay. The test
// binary stands in for lockgraph, since signals and -toolexec need a process.
// When it has the race detector, so have the programs that it builds.

const asCommand = "GOCMD_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) == "" {
		os.Exit(m.Run())
	}
	env, err := cli.ProcessEnv()
	if err != nil {
		panic(err)
	}
	app := cli.App{Commands: []*cli.Command{Test, Run, Build, explain.Command, graphcmd.Command}}
	os.Exit(app.Run(context.Background(), env, os.Args[1:]))
}

func raceEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// A project is a directory to run commands in.
type project struct {
	*testing.T
	dir string
	env []string
}

// inShop returns the shop itself, for a test that changes no file.
func inShop(t *testing.T) project {
	t.Helper()
	if testing.Short() {
		t.Skip("builds much of the standard library")
	}
	dir, err := filepath.Abs("../../../testdata/overlay/shop")
	if err != nil {
		t.Fatal(err)
	}
	return project{t, dir, []string{
		"LOCKGRAPH=", "GOWORK=off", "GOPROXY=off", "GORACE=atexit_sleep_ms=0",
		fmt.Sprint("GOFLAGS=-buildvcs=false -race=", raceEnabled()),
	}}
}

// inCopy returns a copy of the shop, beside one of its dependency, in a path with a space.
func inCopy(t *testing.T) project {
	t.Helper()
	p := inShop(t)
	root := filepath.Join(t.TempDir(), "my code")
	if err := os.CopyFS(root, os.DirFS(filepath.Dir(p.dir))); err != nil {
		t.Fatal(err)
	}
	p.dir = filepath.Join(root, "shop")
	return p
}

func (p project) with(env ...string) project {
	p.env = slices.Concat(p.env, env)
	return p
}

func (p project) write(name, text string) {
	p.Helper()
	path := filepath.Join(p.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		p.Fatal(err)
	}
}

func (p project) read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.Fatal(err)
	}
	return string(data)
}

func (p project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(os.Environ(), p.env)
	return cmd
}

func (p project) lockgraphCommand(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		p.Fatal(err)
	}
	return p.with(asCommand+"=1").command(self, args...)
}

func (p project) lockgraph(args ...string) outcome {
	p.Helper()
	return p.finish(p.lockgraphCommand(args...))
}

func (p project) run(name string, args ...string) outcome {
	p.Helper()
	return p.finish(p.command(name, args...))
}

func (p project) finish(cmd *exec.Cmd) outcome {
	p.Helper()
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		p.Fatal(err)
	}
	return outcome{p.T, cmd.Args[1:], string(out), cmd.ProcessState.ExitCode()}
}

// An outcome is how a command ended.
type outcome struct {
	t      *testing.T
	args   []string
	output string
	status int
}

// want checks the status, and that the output matches each regular expression,
// or does not if that starts with "!".
func (o outcome) want(status int, patterns ...string) outcome {
	o.t.Helper()
	var wrong []string
	if o.status != status {
		wrong = append(wrong, fmt.Sprintf("status %d, want %d", o.status, status))
	}
	for _, pattern := range patterns {
		expr, negated := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile("(?m)"+expr).MatchString(o.output) == negated {
			wrong = append(wrong, "want "+pattern)
		}
	}
	if len(wrong) > 0 {
		o.t.Fatalf("%s:\n%s\noutput:\n%s", strings.Join(o.args, " "), strings.Join(wrong, "\n"), o.output)
	}
	return o
}

// once checks that text is in the output exactly once.
func (o outcome) once(text string) {
	o.t.Helper()
	if n := strings.Count(o.output, text); n != 1 {
		o.t.Fatalf("%s: %q appears %d times in:\n%s", strings.Join(o.args, " "), text, n, o.output)
	}
}
