// Package clitest runs a subcommand inside a test's own process.
package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// Cache returns the setting that keeps tests out of the user's cache. They share
// one folder, so that the standard library is analyzed once for each test binary.
func Cache() string {
	return "LOCKGRAPH_CACHE=" + filepath.Join(os.TempDir(), fmt.Sprint("lockgraph-test-cache-", os.Getuid()))
}

// A Call is where and with what a command runs.
type Call struct {
	Dir   string   // the working directory; "" is the test's own
	Env   []string // NAME=value, on top of the process's environment
	Stdin string
}

// An Outcome is what a command printed, and its exit status.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Run runs c with args, which leave out the command's name.
func (call Call) Run(t testing.TB, c *cli.Command, args ...string) Outcome {
	t.Helper()
	dir, err := filepath.Abs(call.Dir)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	env := &cli.Env{
		Stdin: strings.NewReader(call.Stdin), Stdout: &stdout, Stderr: &stderr,
		Environ: slices.Concat(os.Environ(), []string{Cache()}, call.Env), Dir: dir,
	}
	app := cli.App{Commands: []*cli.Command{c}}
	status := app.Run(t.Context(), env, append([]string{c.Name}, args...))
	return Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Status: status}
}
