package load

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// Analyze is [Options.Load] without a cache. It keeps the syntax and types of
// every package, and fails if one does not compile.
func (o *Options) Analyze(ctx context.Context, env *cli.Env, a *analysis.Analyzer, patterns []string) (*Program, error) {
	listed, err := packages.Load(o.config(ctx, env, packages.LoadAllSyntax|metadata), patterns...)
	if err != nil {
		return nil, goCommandError(err)
	}
	roots := rootsOf(listed)
	if len(roots) == 0 {
		return nil, o.noMatch(ctx, env, patterns)
	}
	if lines := errorLines(env, roots); len(lines) > 0 {
		return nil, fmt.Errorf("cannot load the packages, so nothing was checked:\n%s", strings.Join(firstFew(lines), "\n"))
	}
	progress := newProgress(terminal(env), time.Now)
	defer progress.erase()
	return analyze(a, preferred(roots), progress)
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
			program.Packages = append(program.Packages, &Package{Package: action.Package, Root: action.IsRoot, Record: result.(*analyzer.Record)})
		}
	}
	return program, nil
}
