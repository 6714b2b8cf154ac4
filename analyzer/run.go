package analyzer

import (
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// A part is what Join needs of one package.
type part struct {
	config  Config
	path    string
	parcel  *summary.Parcel
	cyclic  map[[2]summary.Node]bool
	main    bool
	files   int
	sees    view
	edges   []*link.Edge
	silence *silence

	findings []Finding
}

// A check is the analysis of one package.
type check struct {
	scope
	pass   *analysis.Pass
	unit   *summary.Unit
	funcs  []*flow.Func
	links  *link.Links
	limits []Limit
}

func run(pass *analysis.Pass, config Config) *Result {
	unit := summary.NewUnit(pass.Pkg.Path(), standard(pass))
	if pass.Module != nil {
		unit.Module = pass.Module.Path
	}
	imports := importedUnits(pass)
	directives := directive.Parse(pass.Fset, pass.Files, checkNames())
	result := &Result{part: &part{
		config: config, path: unit.Path, main: pass.Pkg.Name() == "main", files: len(pass.Files),
		sees: imports.all(), silence: newSilence(pass, directives.Ignores),
	}}
	c := &check{pass: pass, unit: unit, scope: scope{config: config, path: unit.Path, imports: imports}}
	c.mine = func(s *summary.Site) bool { return s.Pkg == unit.Path && s.Pos().IsValid() }
	if !known.Opaque(unit.Path) {
		c.guarded(func() { c.analyze(result, directives) })
	}
	c.publish(result)
	return result
}

func (c *check) analyze(result *Result, directives directive.Set) {
	unit := c.unit
	c.world = summary.NewWorld(known.Library{}, append(c.openImports(), unit))
	pkg, funcs := buildSSA(c.pass)
	c.funcs = flow.Solve(values.Analyze(c.world, pkg, funcs, c.pass.Files)).Funcs
	c.links = link.Link(c.world, c.funcs, c.imports.together)
	c.checkDirectives(directives)
	c.checkRelocks(c.links.Relocks)
	c.checkBalance()
	c.checkBlocked()
	blamed := c.checkCycles(c.links.Edges)
	c.checkUnordered()
	c.noteLimits()
	unit.Pending, unit.Edges = c.links.Pending, append(sample(c.links.Edges), blamed...)
	result.part.edges, result.part.cyclic = c.links.Edges, c.cyclic
	if c.config.Calls {
		result.Calls = c.calls()
	}
}

// guarded turns a failure of the analysis into a limit, so that one package
// does not end the run over all the others.
func (c *check) guarded(analyze func()) {
	defer func() {
		if r := recover(); r != nil {
			c.giveUp(c.packageClause(), "", fmt.Sprintf("internal error, so the package is checked only in part: %v", r))
			fmt.Fprintf(os.Stderr, "lockgraph: internal error in %s: %v\n", c.path, r)
		}
	}()
	analyze()
}

func (c *check) packageClause() token.Pos {
	if len(c.pass.Files) == 0 {
		return token.NoPos
	}
	return slices.MinFunc(c.pass.Files, func(a, b *ast.File) int { return int(a.Pos() - b.Pos()) }).Package
}

func (c *check) giveUp(pos token.Pos, fn, reason string) {
	c.limits = append(c.limits, Limit{Position: c.pass.Fset.Position(pos), Func: fn, Reason: reason})
}

func (c *check) noteLimits() {
	for _, f := range c.funcs {
		if f.GaveUp != "" {
			c.giveUp(f.SSA.Pos(), f.Name(), f.GaveUp)
		}
	}
	for _, site := range slices.Compact(c.links.Cut) {
		c.giveUp(site.Where().Pos(), site.Func.Name(), "the call reaches too many lock operations to follow them all")
	}
}

// publish hands the findings to the driver and the unit to importers.
func (c *check) publish(result *Result) {
	for _, r := range c.sorted() {
		if result.part.silence.hides(r) {
			continue
		}
		result.Findings = append(result.Findings, r.Finding)
		c.pass.Report(analysis.Diagnostic{
			Pos: r.pos, Category: string(r.Check), Message: string(r.Check) + ": " + r.Message, SuggestedFixes: r.Fixes,
		})
	}
	if result.Limits = c.limits; c.config.Verbose {
		for _, l := range c.limits {
			fmt.Fprintf(os.Stderr, "%s: gave up on %s: %s\n", l.Position, l.Func, l.Reason)
		}
	}
	result.part.findings = result.Findings
	fact := c.imports.fact(c.unit)
	result.part.parcel = fact.Parcels[len(fact.Parcels)-1]
	c.pass.ExportPackageFact(fact)
}
