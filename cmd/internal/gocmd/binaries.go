package gocmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// A TestBinary has the tests of one package, with the tracker and scheduling points.
type TestBinary struct {
	ImportPath string
	// Patterns select the package on a command line.
	Patterns []string
	// Path is the executable. Go test would run it in Dir, with Environ.
	Path, Dir string
	Environ   []string
}

// BuildTests builds a binary in scratch for each package that has tests. The flags are the go command's.
func BuildTests(ctx context.Context, env *cli.Env, scratch string, flags, patterns []string) ([]TestBinary, error) {
	// Scheduling points are matched with findings by their files' full paths.
	in := &invocation{verb: test, line: parseArgs(test, slices.Concat(flags, []string{"-trimpath=false", "-vet=off"}, patterns)), env: *env}
	if err := in.prepare(ctx); err != nil {
		return nil, err
	}
	in.config.Points = true
	binaries, err := in.testBinaries(ctx, scratch)
	if err != nil {
		return nil, err
	}
	if err := in.addOverlay(scratch); err != nil {
		return nil, err
	}
	build := func(b TestBinary) error {
		_, err := in.goOutput(ctx, slices.Concat([]string{"test", "-c", "-o", b.Path}, in.line.words(func(a argument) bool { return !a.isPackage }), b.Patterns)...)
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, b := range binaries {
		if i > 0 {
			group.Go(func() error { return build(b) })
		} else if err := build(b); err != nil { // It goes alone, as it compiles what all of them share.
			return nil, err
		}
	}
	return binaries, group.Wait()
}

func (in *invocation) testBinaries(ctx context.Context, scratch string) (binaries []TestBinary, err error) {
	packages, err := in.list(ctx, false)
	for _, p := range packages {
		if p.Error != nil {
			return nil, fmt.Errorf("%s: %s", p.ImportPath, p.Error.Err)
		}
		if p.ForTest != "" || len(p.TestGoFiles)+len(p.XTestGoFiles) == 0 {
			continue
		}
		b := TestBinary{ImportPath: p.ImportPath, Patterns: []string{p.ImportPath}, Dir: p.Dir, Path: filepath.Join(scratch, fmt.Sprintf("%s-%d.test.exe", p.Name, len(binaries)))}
		if p.ImportPath == "command-line-arguments" {
			b.Patterns = in.line.words(isPackage)
		}
		path := filepath.Join(in.toolchain.GOROOT, "bin") + string(os.PathListSeparator) + in.env.Getenv("PATH")
		b.Environ = append(slices.Clip(in.env.Environ), "PWD="+p.Dir, "PATH="+path)
		binaries = append(binaries, b)
	}
	return binaries, err
}
