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
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/checkdoc"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

func main() {
	if calledByVet(os.Args[1:]) {
		unitchecker.Main(analyzer.Analyzer) // exits
	}
	env, err := cli.ProcessEnv()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lockgraph:", err)
		os.Exit(int(cli.Failed))
	}
	app := cli.App{Commands: commands, Checks: checkdoc.Topics()}
	os.Exit(app.Run(context.Background(), env, os.Args[1:]))
}

// calledByVet reports whether args are go vet's: one of its two questions
// about the tool, or some flags and the file that describes a package.
func calledByVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	first, last := args[0], args[len(args)-1]
	if first == "-V=full" || first == "-flags" {
		return true
	}
	return strings.HasSuffix(last, ".cfg") && (len(args) == 1 || strings.HasPrefix(first, "-"))
}
