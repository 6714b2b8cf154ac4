package gocmd

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// An invocation is one run of the go command, being prepared.
type invocation struct {
	verb verb
	line commandLine
	// env is the go command's, which starts as the user's.
	env       cli.Env
	toolchain toolchain
	config    overlay.Config
}

func (v verb) wrap(ctx context.Context, env *cli.Env, args []string) error {
	if len(args) > 1 && strings.HasPrefix(args[0], toolexecFlag) {
		return runTool(ctx, env, strings.TrimPrefix(args[0], toolexecFlag), args[1:])
	}
	if len(args) == 3 && args[0] == consultFlag {
		return advise(ctx, env, args[1], args[2])
	}
	scratch, err := os.MkdirTemp("", "lockgraph-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	in := &invocation{verb: v, line: parseArgs(v, args), env: *env}
	if err := in.prepare(ctx); err != nil {
		return err
	}
	if err := in.addOverlay(scratch); err != nil {
		return err
	}
	defer in.relayAddresses(scratch)()
	words := in.line.words(func(argument) bool { return true })
	return passOn(in.goCommand(ctx, append([]string{string(v)}, words...)...), &in.env)
}

// prepare works out what the overlay has to hold.
func (in *invocation) prepare(ctx context.Context) error {
	// The settings name files from where the user stands, which -C leaves.
	user := in.env
	if err := in.changeDir(); err != nil {
		return err
	}
	if err := in.findToolchain(ctx); err != nil {
		return err
	}
	if err := in.line.setDefaults(in.toolchain.GOFLAGS); err != nil {
		return fmt.Errorf("GOFLAGS: %w", err)
	}
	in.config = overlay.Config{GOROOT: in.toolchain.GOROOT, GoVersion: in.toolchain.GOVERSION, Test: in.verb == test}
	in.readSettings(&user)
	in.choosePage()
	if err := in.offerAdvice(); err != nil {
		return err
	}
	if err := in.readUserOverlay(); err != nil {
		return err
	}
	return in.readPackages(ctx)
}

// changeDir applies -C, so that go env and go list start where the build does.
func (in *invocation) changeDir() error {
	first := in.line.args[0]
	if first.flag != "C" {
		return nil
	}
	in.line.args, in.env.Dir = in.line.args[1:], in.env.Abs(first.value)
	_, err := os.Stat(in.env.Dir)
	return err
}

func (in *invocation) addOverlay(scratch string) error {
	replace, err := overlay.Write(scratch, in.config)
	if err != nil {
		return err
	}
	if err := in.coverThrough(scratch, replace); err != nil {
		return err
	}
	file, err := writeOverlay(scratch, "overlay.json", in.config.Replace, replace)
	in.line.set("overlay", file)
	return err
}
