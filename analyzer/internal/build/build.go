// Package build turns the source of one package into its record. It is the only
// caller of the stages that read syntax and SSA:
//
//	values  names each value, and finds what functions return and store
//	flow    follows the locks through each function, and sums it up
//	link    pairs what is held with what is taken
//	outlining keeps what it takes to follow waits, and to read a stack trace
//	waits   finds the waits that may never end
//
// They run once for the package's own files, and once more for its tests. Given
// bank.go and bank_test.go, all that is observed of bank.go is settled before the
// first function of bank_test.go is looked at.
package build

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/outlining"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
	"github.com/lockgraph/lockgraph/analyzer/internal/waits"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// A Source is a package that has been type-checked without errors.
type Source struct {
	Fset  *token.FileSet
	Files []*ast.File // parsed with comments
	Pkg   *types.Package
	Info  *types.Info
	Sizes types.Sizes

	// IgnoredFiles names the files that build tags leave out. They are read,
	// to see whether a fix is safe.
	IgnoredFiles []string

	Module  string // its path, or "" outside a module
	Std     bool
	Imports []*record.Record // of the packages that it imports directly
}

type builder struct {
	Source
	values.Locator
	record   *record.Record
	prog     *program.Program
	values   *values.Package
	flow     *flow.Package
	outlines *outlining.Package
	funcs    []*record.Func
	layers   []*layer
}

// A layer is what is gathered for one of the record's.
type layer struct {
	*record.Layer
	*link.Links
	observed record.Observed
}

// Build returns the record of a package. A panic of the analysis does not end the
// run over other packages: it becomes the record's Failure.
func Build(src Source, limits bound.Limits) (r *record.Record) {
	b := &builder{Source: src, Locator: values.NewLocator(src.Fset, src.Pkg.Path(), src.Files)}
	b.record = b.newRecord()
	b.prog = program.New(b.record.Own(), known.Library{}, limits)
	if known.Opaque(src.Pkg.Path()) {
		return b.record
	}
	defer func() {
		if cause := recover(); cause != nil {
			r, b.record.Failure = b.record, fmt.Sprintf("internal error in the analysis of %s: %v", b.record.Path, cause)
		}
	}()
	b.build()
	return b.record
}

func (b *builder) newRecord() *record.Record {
	r := &record.Record{Path: b.Pkg.Path(), Name: b.Pkg.Name(), Module: b.Module, Std: b.Std, Code: newFacts(), Imports: b.imports()}
	if slices.ContainsFunc(b.Files, func(f *ast.File) bool { return summary.IsTestFile(b.Fset.Position(f.Package).Filename) }) {
		r.Tests = newFacts()
	}
	r.Link(b.Imports)
	for _, below := range r.Own().Below {
		r.Height = max(r.Height, below.Record.Height+1)
	}
	return r
}

func newFacts() wire.Lazy[*record.Facts] {
	return wire.Of(&record.Facts{Classes: map[ident.Class]record.Use{}})
}

// imports lists each import once, at its first place outside the tests if it has one.
func (b *builder) imports() (imports []record.Import) {
	index := map[string]int{}
	for _, file := range b.Files {
		for _, spec := range file.Imports {
			name := b.Info.PkgNameOf(spec)
			if name == nil {
				continue
			}
			imported := record.Import{Path: name.Imported().Path(), At: b.NewSite(spec.Pos(), "", "import")}
			if i, seen := index[imported.Path]; !seen {
				index[imported.Path], imports = len(imports), append(imports, imported)
			} else if imports[i].At.InTest() && !imported.At.InTest() {
				imports[i] = imported
			}
		}
	}
	return imports
}

func (b *builder) build() {
	pkg, funcs := buildSSA(b.Source)
	b.values = values.New(b.prog, pkg, funcs, b.Files, b.Locator)
	b.flow = flow.New(b.values)
	b.outlines = outlining.New(&b.record.Outlines, b.Fset, b.Info, b.Sizes)
	directives := b.parseDirectives()
	for _, l := range b.record.Layers() {
		b.prog.Enter(l)
		b.analyze(b.flow.Solve(b.values.Add(funcs)))
		directives.declare()
	}
	b.addFixes()
	b.record.Directives = wire.Of(directives.Directives)
	b.finish()
}

// analyze observes the functions of the program's layer.
func (b *builder) analyze(funcs []*flow.Func) {
	l := &layer{Layer: b.prog.Layer, Links: link.Link(b.prog, funcs)}
	l.observed = record.Observed{Relocks: l.Relocks, Nestings: l.Nestings, Private: l.Private, Callouts: l.Callouts}
	for _, f := range funcs {
		f.Observe(&l.observed)
		b.funcs = append(b.funcs, f.Describe())
		b.outlines.Add(f.SSA, f.Numbers())
	}
	l.Facts.Edges, l.Facts.Pending = wire.Of(l.Edges), l.Pending
	l.observed.Stalls, l.observed.Misses = waits.Find(b.prog, b.funcs)
	l.Observed = wire.Of(l.observed)
	b.layers = append(b.layers, l)
}

// finish files the functions, and what importers learn of them.
func (b *builder) finish() {
	var gaps []record.Gap
	for _, f := range slices.Backward(b.funcs) { // the initializer of the package's own files is the one kept
		b.record.Funcs.Set(f.ID, f)
		if s := exported(f.Summary, b.Std); len(s.Effects)+len(s.Outcomes)+s.Runs > 0 || s.Recovers || s.Stops || s.Keeps || s.Slow != nil {
			b.record.Summaries.Set(f.ID, s)
		}
		if f.Bounds != 0 {
			gaps = append(gaps, record.Gap{At: f.At, Bounds: f.Bounds})
		}
	}
	slices.Reverse(gaps)
	b.record.Gaps = wire.Of(gaps)
}

// exported returns s as importers see it. Nobody else can take the locks of the
// standard library, so all that matters there is which arguments, and which
// fields of its arguments, it calls.
func exported(s *summary.Summary, std bool) *summary.Summary {
	if !std {
		return s
	}
	calls := &summary.Summary{Stops: s.Stops, Runs: s.Runs}
	for _, e := range s.Effects {
		if p := e.Target.Path; e.Op == summary.Invoke && p.Kind() == ident.Param && p.Depth() <= 1 {
			calls.Effects = append(calls.Effects, summary.Effect{Op: e.Op, Target: e.Target, Call: e.Call, When: e.When})
		}
	}
	return calls
}
