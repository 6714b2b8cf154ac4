// Package gocmd holds the subcommands that wrap the go command: test, run and
// build. Each adds one flag to the user's, the overlay of package overlay.
package gocmd

import (
	"flag"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

const settingsDoc = `
LOCKGRAPH holds comma-separated settings. Beside those of package lock, such as
stall=30s, it takes:

  suppress=FILE  known reports to leave out (default: the nearest
                 ` + suppressName + ` in the module or workspace)
  graphdir=DIR   write each process's lock graph there, for 'lockgraph graph'
  http=ADDRESS   serve a live page at /debug/locks, as with http=127.0.0.1:6061`

// Test is the test subcommand.
var Test = command(test, cli.Command{
	Summary: "run go test, and say why a test hangs or could",
	Usage:   "[go test flags] [packages] [test binary flags]",
	Doc: `Test runs go test, and watches every wait on a lock, a channel, a WaitGroup or a
Cond: in your code, its dependencies and the standard library. It changes no
file. Every flag goes to the go command, whose exit status it passes on.

A hang that is certain fails its package after three seconds. So does a cycle or
a reread, which is a deadlock that this run was lucky to miss. What is only
likely is printed. A test that times out gets the chain to what it waits for.
` + settingsDoc + `
  deadlock=3s    how long a certain hang may last before it fails; 0 for ever
  cycle=warn     print cycles and rereads, and do not fail for them
  leaks=1        fail if passing tests leave goroutines that can never wake`,
	Example: "lockgraph test ./...\nLOCKGRAPH=stall=5s,graphdir=graphs lockgraph test -race ./...",
})

// Run is the run subcommand.
var Run = command(run, cli.Command{
	Summary: "run go run, with every sync lock watched for deadlocks",
	Usage:   "[go build flags] package [arguments]",
	Doc: `Run runs go run with a tracker under sync.Mutex and sync.RWMutex. The program
reports deadlocks, stuck waits, stalls, cycles and rereads on standard error, and
carries on. Every flag goes to the go command, whose exit status it passes on.
` + settingsDoc,
	Example: "lockgraph run ./cmd/server -listen=localhost:8080",
})

// Build is the build subcommand.
var Build = command(build, cli.Command{
	Summary: "run go build, for a binary that watches every sync lock",
	Usage:   "[go build flags] [packages]",
	Doc: `Build runs go build with a tracker under sync.Mutex and sync.RWMutex. The binary
reports deadlocks, stuck waits, stalls, cycles and rereads on standard error, and
carries on. It needs no source where it runs: it carries the names of its locks
and its suppressions, and reads LOCKGRAPH when it starts. Every flag goes to the
go command, whose exit status it passes on.
` + settingsDoc,
	Example: "lockgraph build -o server ./cmd/server\nLOCKGRAPH=graphdir=/var/tmp/graphs ./server",
})

// A verb is the go subcommand that is wrapped.
type verb string

const (
	test  verb = "test"
	run   verb = "run"
	build verb = "build"
)

func command(v verb, c cli.Command) *cli.Command {
	c.Name, c.RawArgs = string(v), true
	c.Setup = func(*flag.FlagSet) cli.Action { return v.wrap }
	return &c
}
