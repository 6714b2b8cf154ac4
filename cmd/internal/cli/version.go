package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

// Version returns the module version that this binary was built from, or
// "(devel)" if the build recorded none.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

var versionCommand = &Command{
	Name:    "version",
	Summary: "print the version",
	Doc:     "Version prints the version of lockgraph, and of the Go that built it.",
	Example: "lockgraph version",
	Setup:   func(*flag.FlagSet) Action { return printVersion },
}

func printVersion(_ context.Context, env *Env, args []string) error {
	if len(args) > 0 {
		return Usagef("unexpected argument %q", args[0])
	}
	_, err := fmt.Fprintf(env.Stdout, "lockgraph %s %s %s/%s\n", Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
