package load

import (
	"context"
	"errors"
	"fmt"
	"go/scanner"
	"go/version"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// maxErrors is how many compile errors are shown, as many as the compiler shows.
const maxErrors = 10

// goCommand returns the output of the go command, or what it complained of.
func goCommand(ctx context.Context, env *cli.Env, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = env.Dir, env.Environ
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return out, err
}

// goCommandError keeps, of a failure of go list, what the go command said.
func goCommandError(err error) error {
	if _, said, ok := strings.Cut(err.Error(), "stderr: "); ok {
		return errors.New(strings.TrimSpace(said))
	}
	return err
}

// noMatch explains why patterns gave no package. Package packages drops some
// of the go command's complaints, a missing go.mod among them, so it asks again.
func (o *Options) noMatch(ctx context.Context, env *cli.Env, patterns []string) error {
	if _, err := goCommand(ctx, env, slices.Concat([]string{"list"}, o.config(ctx, env, 0).BuildFlags, []string{"--"}, patterns)...); err != nil {
		return err
	}
	return fmt.Errorf("%q matches no packages: check the path, and the build tags (-tags)", strings.Join(patterns, " "))
}

// errorsOf splits the errors of the parser and the type checker.
func errorsOf(err error) (all []packages.Error) {
	switch list := err.(type) { //nolint:errorlint // It takes lists apart, one level at a time.
	case interface{ Unwrap() []error }:
		for _, e := range list.Unwrap() {
			all = append(all, errorsOf(e)...)
		}
	case scanner.ErrorList:
		for _, e := range list {
			all = append(all, errorsOf(e)...)
		}
	default:
		all = append(all, packages.Error{Msg: err.Error()})
	}
	return all
}

// compileErrors says which of the named packages were not checked and why, or returns nil.
func (d *driver) compileErrors(roots []root) error {
	var missed []string
	for _, r := range roots {
		switch last := d.nodes[r[len(r)-1]]; {
		case d.nodes[r[0]].Root:
		case last.Root:
			missed = append(missed, "the tests of "+last.PkgPath)
		default:
			missed = append(missed, last.PkgPath)
		}
	}
	if len(missed) == 0 {
		return nil
	}
	causes := firstFew(errorLines(d.env, roots))
	if ours := runtime.Version(); version.Compare(version.Lang(ours), version.Lang(d.GOVERSION)) < 0 {
		causes = append(causes, fmt.Sprintf("This lockgraph was built with %s; install it again with %s.", ours, d.GOVERSION))
	}
	return fmt.Errorf("not checked, because of the errors below: %s\n%s", strings.Join(firstFew(missed), ", "), strings.Join(causes, "\n"))
}

func errorLines(env *cli.Env, roots []root) (lines []string) {
	seen := map[string]bool{} // the variants of a package repeat each other
	for p := range packages.Postorder(preferred(roots)) {
		for _, e := range p.Errors {
			if line := errorLine(env, e); !seen[line] {
				seen[line], lines = true, append(lines, line)
			}
		}
	}
	return lines
}

func firstFew(all []string) []string {
	if more := len(all) - maxErrors; more > 0 {
		return append(all[:maxErrors], fmt.Sprintf("and %d more", more))
	}
	return all
}

func errorLine(env *cli.Env, e packages.Error) string {
	line := e.Msg
	if e.Pos != "" && e.Pos != "-" {
		line = e.Pos + ": " + line
	}
	return strings.TrimPrefix(line, env.Dir+string(filepath.Separator))
}
