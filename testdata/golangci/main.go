// This is golangci-lint with the lockgraph plugin: the same program that
// "golangci-lint custom" builds, without its clone from the network.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/lockgraph/lockgraph/analyzer/golangci"
)

func main() {
	// With no version, golangci-lint keys its cache on the binary's hash, so
	// a changed analyzer never meets stale results.
	if err := commands.Execute(commands.BuildInfo{GoVersion: runtime.Version()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitcodes.Failure)
	}
}
