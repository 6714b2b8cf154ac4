// Lockgraph finds deadlocks in Go programs: in source, in tests, in a running
// program, and in a goroutine dump.
//
// Usage:
//
//	lockgraph <command> [arguments]
//	go vet -vettool=$(which lockgraph) [packages]
//
// Run "lockgraph help" for the commands and the checks. The exit status is 0
// when clean, 1 for findings, and 2 if the command could not run; test, run
// and build pass on that of the go command.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/lockgraph/lockgraph/cmd/internal/checkdoc"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		pace()
	}
	if calledByVet(os.Args[1:]) {
		exitIf(vet(os.Args[1:]))
		os.Exit(0)
	}
	env, err := cli.ProcessEnv()
	exitIf(err)
	app := cli.App{Commands: commands, Checks: checkdoc.Topics()}
	os.Exit(app.Run(context.Background(), env, os.Args[1:]))
}

func exitIf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "lockgraph:", err)
		os.Exit(int(cli.Failed))
	}
}
