package load

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// maxErrors is how many compile errors are shown, as many as the compiler shows.
const maxErrors = 10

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
	config := o.config(ctx, env, 0)
	list := exec.CommandContext(ctx, "go", slices.Concat([]string{"list"}, config.BuildFlags, []string{"--"}, patterns)...)
	list.Dir, list.Env = config.Dir, config.Env
	if said, err := list.CombinedOutput(); err != nil && len(said) > 0 {
		return errors.New(strings.TrimSpace(string(said)))
	}
	return fmt.Errorf("%q matches no packages: check the path, and the build tags (-tags)", strings.Join(patterns, " "))
}

// compileErrors returns what is wrong with roots and their imports, or nil.
func compileErrors(env *cli.Env, roots []*packages.Package) error {
	var lines []string
	seen := make(map[string]bool) // a package and its test twin repeat each other
	for p := range packages.Postorder(roots) {
		for _, e := range firstKind(p.Errors) {
			if line := errorLine(env, e); !seen[line] {
				seen[line] = true
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if more := len(lines) - maxErrors; more > 0 {
		lines = append(lines[:maxErrors], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("cannot load the packages, so nothing was checked:\n%s", strings.Join(lines, "\n"))
}

// firstKind keeps the errors of the earliest stage that failed: those of later
// stages follow from them. An error of unknown kind stays, since it may be the
// one that says that lockgraph was built with too old a Go.
func firstKind(errs []packages.Error) []packages.Error {
	return slices.DeleteFunc(slices.Clone(errs), func(e packages.Error) bool {
		return e.Kind != errs[0].Kind && e.Kind != packages.UnknownError
	})
}

func errorLine(env *cli.Env, e packages.Error) string {
	if e.Pos == "" || e.Pos == "-" {
		return e.Msg
	}
	return strings.TrimPrefix(e.Pos, env.Dir+string(filepath.Separator)) + ": " + e.Msg
}
