package load

import (
	"context"
	"fmt"
	"go/token"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// A Program is the analyzed packages of one command line.
type Program struct {
	Fset *token.FileSet

	// Packages holds the named packages and all that they import, each after
	// its imports. A package with tests may be here twice, with and without
	// its test files; at most one of the two is a root.
	Packages []*Package
}

// A Package is a loaded package, and what the analyzer found in it.
type Package struct {
	*packages.Package
	Root   bool // named by a pattern; each file is in at most one root
	Record *analyzer.Record
}

// Roots returns the results of the packages that the patterns named.
func (p *Program) Roots() []*analyzer.Record {
	var results []*analyzer.Record
	for _, pkg := range p.Packages {
		if pkg.Root {
			results = append(results, pkg.Record)
		}
	}
	return results
}

// Analyze loads the packages that patterns name, "." if there are none, and
// runs a, which came from package analyzer, on them and their imports. It
// fails if a pattern matches nothing or a package does not compile. On a
// terminal, a long run shows its progress.
func (o *Options) Analyze(ctx context.Context, env *cli.Env, a *analysis.Analyzer, patterns []string) (*Program, error) {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	terminal := io.Discard
	if env.IsTerminal(env.Stderr) {
		terminal = env.Stderr
	}
	progress := newProgress(terminal, time.Now)
	defer progress.erase()

	progress.begin("files read", 0)
	roots, err := o.packages(ctx, env, patterns, progress)
	if err != nil {
		return nil, err
	}
	return analyze(a, roots, progress)
}

func analyze(a *analysis.Analyzer, roots []*packages.Package, progress *progress) (*Program, error) {
	progress.begin("packages analyzed", len(slices.Collect(packages.Postorder(roots))))
	var results sync.Map // *types.Package to its result; the checker keeps only those of roots
	// The checker starts every package that is ready, and each would hold its SSA.
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	watched := *a
	watched.Run = func(pass *analysis.Pass) (any, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		defer progress.step()
		result, err := a.Run(pass)
		results.Store(pass.Pkg, result)
		return result, err
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{&watched}, roots, nil)
	if err != nil {
		return nil, err
	}
	program := new(Program)
	for action := range graph.All() {
		if action.Err != nil {
			return nil, fmt.Errorf("analyzing %s: %w", action.Package.ID, action.Err)
		}
		if result, _ := results.Load(action.Package.Types); action.Analyzer == &watched {
			program.Fset = action.Package.Fset
			program.Packages = append(program.Packages, &Package{action.Package, action.IsRoot, result.(*analyzer.Record)})
		}
	}
	return program, nil
}
