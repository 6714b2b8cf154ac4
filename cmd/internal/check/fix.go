package check

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
	"github.com/lockgraph/lockgraph/cmd/internal/wholefile"
)

const lockPackage = "github.com/lockgraph/lockgraph/runtime/lock"

// A change is a file before and after its fixes.
type change struct {
	path, old, new string
	edits          []udiff.Edit
}

// changes works out the fixed files. The edits come laid out, so nothing is
// reformatted: the rest of a file keeps every byte.
func (o *outcome) changes() ([]change, error) {
	edits := make(map[string][]udiff.Edit)
	for _, f := range o.findings {
		for _, e := range f.Fix {
			edit := udiff.Edit{Start: e.Start, End: e.End, New: e.Text}
			if !slices.Contains(edits[e.File], edit) { // findings share fixes, and fixes an import
				edits[e.File] = append(edits[e.File], edit)
			}
		}
	}
	var changes []change
	for _, file := range slices.Sorted(maps.Keys(edits)) {
		c, err := edit(o.program.Editable(file), file, edits[file])
		if err != nil {
			return nil, fmt.Errorf("cannot fix %s, so nothing was changed: %w", file, err)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func edit(pkg *load.Package, file string, edits []udiff.Edit) (change, error) {
	content, err := pkg.ReadFile(file)
	if err != nil {
		return change{}, err
	}
	c := change{path: file, old: string(content), edits: edits}
	if firstLine, _, _ := strings.Cut(c.old, "\n"); strings.HasSuffix(firstLine, "\r") {
		for i := range edits {
			edits[i].New = strings.ReplaceAll(edits[i].New, "\n", "\r\n")
		}
	}
	c.new, err = udiff.Apply(c.old, edits)
	return c, err
}

func printDiff(ctx context.Context, env *cli.Env, found *outcome) error {
	changes, err := found.changes()
	if err != nil {
		return err
	}
	for _, c := range changes {
		name := filepath.ToSlash(env.Rel(c.path))
		diff, err := udiff.ToUnified("a/"+name, "b/"+name, c.old, c.edits, udiff.DefaultContextLines)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprint(env.Stdout, diff); err != nil {
			return err
		}
	}
	remindToRequire(ctx, env, changes)
	if left := len(found.findings) - found.fixable(); left > 0 {
		fmt.Fprintf(env.Stderr, "lockgraph: no fix is offered for %s; run without -diff to see them\n", report.Count(left, "finding"))
	}
	return found.status()
}

// applyFixes rewrites the files. If the module must first require package
// lock, it says so and returns [cli.Findings]: there is work left.
func applyFixes(ctx context.Context, env *cli.Env, found *outcome) error {
	changes, err := found.changes()
	if err != nil {
		return err
	}
	contents := make(map[string][]byte)
	for _, c := range changes {
		contents[c.path] = []byte(c.new)
	}
	if err := wholefile.Write(ctx, contents); err != nil {
		return err
	}
	for _, c := range changes {
		fmt.Fprintf(env.Stderr, "lockgraph: fixed %s\n", env.Rel(c.path))
	}
	if remindToRequire(ctx, env, changes) {
		return cli.Findings
	}
	return nil
}

// remindToRequire says so, and reports true, if a changed file cannot import
// package lock yet.
func remindToRequire(ctx context.Context, env *cli.Env, changes []change) bool {
	asked := make(map[string]bool) // by directory
	for _, c := range changes {
		dir := filepath.Dir(c.path)
		if asked[dir] {
			continue
		}
		asked[dir] = true
		list := exec.CommandContext(ctx, "go", "list", "-deps", lockPackage)
		list.Dir, list.Env = dir, append(slices.Clone(env.Environ), "PWD="+dir)
		if list.Run() != nil {
			fmt.Fprintf(env.Stderr, "lockgraph: the module of %s does not require lockgraph yet. Once fixed, it builds after\n\tgo get %s\n"+
				"(and go mod vendor, if it vendors). Then check again.\n", env.Rel(c.path), lockPackage)
			return true
		}
	}
	return false
}
