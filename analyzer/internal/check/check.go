// Package check turns records into findings. Each check has a file of its own.
//
// A check reads one layer at a time, with all that the layer sees. If package
// store takes A and then B, and its importer app takes B and then A, the cycle is
// found in app's layer and reported there. What one import sees whole is that
// import's to report, so a fault is reported once however many packages see it.
// [Join] adds a layer that imports all the named packages, for the faults that
// nothing else brings together.
package check

import (
	"cmp"
	"go/token"
	"maps"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Config says which findings are wanted. The zero value runs every check.
type Config struct {
	Disabled map[directive.Check]bool
	Strict   bool // unordered flags every nesting, across packages too
}

// A checker holds what the layers of one run share.
type checker struct {
	Config
	verdicts map[*record.Layer][]order.Inversion
	used     map[ignoreKey]bool
}

func newChecker(config Config) *checker {
	return &checker{Config: config, verdicts: map[*record.Layer][]order.Inversion{}, used: map[ignoreKey]bool{}}
}

// A scope is one layer, and the code in which its findings can be placed.
type scope struct {
	*checker
	*record.Layer
	homes    map[string]*record.Record // by path: its own package, or for a join all that were named
	declared *order.Declared
	relocks  []token.Position // the calls with a likely relock, which explains a cycle or a leak there
	findings []Finding
}

// Package returns the findings of one package, in the order of their positions.
func Package(r *record.Record, config Config) []Finding { return newChecker(config).record(r, nil) }

// record checks the layers of r. What its tests bring to light may be placed in
// any of the named packages.
func (c *checker) record(r *record.Record, named map[string]*record.Record) (findings []Finding) {
	for _, l := range r.Layers() {
		s := c.newScope(l, map[string]*record.Record{r.Path: r})
		if l.Test {
			maps.Copy(s.homes, named)
		}
		s.checkDirectives()
		s.checkRelocks()
		s.checkLeaks()
		s.checkUnlocks()
		s.checkStalls()
		s.checkMisses()
		s.checkCallouts()
		s.checkCycles()
		s.checkUnordered()
		findings = append(findings, s.findings...)
	}
	return distinct(findings)
}

func (c *checker) newScope(l *record.Layer, homes map[string]*record.Record) *scope {
	return &scope{checker: c, Layer: l, homes: homes, declared: order.Declarations(l)}
}

// evidence is what a finding says.
type evidence struct {
	summary, message string
	locks            []ident.Class
	sides            []side
	others           []*summary.Site // further places that reach the same fault
	assumes          assume.Set
	fix              *record.Fix
}

type side struct {
	title string
	trace *summary.Trace
}

func (s *scope) report(check directive.Check, at *summary.Site, e evidence) {
	if at == nil || s.Disabled[check] || s.ignored(check, at) || at.Generated {
		return
	}
	f := Finding{
		Check: check, Certainty: Possible, Assumes: assumptionsOf(e.assumes), at: at,
		Position: at.Position, Package: at.Pkg, Func: at.Func, Summary: cmp.Or(e.summary, e.message), Message: e.message,
	}
	if e.assumes.Likely() {
		f.Certainty = Likely
	}
	for _, class := range e.locks {
		if !class.IsZero() && (check == directive.Unordered || !slices.Contains(f.Locks, classOf(class))) {
			f.Locks = append(f.Locks, classOf(class))
		}
	}
	for _, side := range e.sides {
		if side.trace != nil {
			f.Sides = append(f.Sides, Side{side.title, chainOf(side.trace)})
		}
	}
	if len(e.others) > 0 {
		f.Sides = append(f.Sides, Side{"the same call is reached under the lock from", stepsOf(e.others)})
	}
	if e.fix != nil {
		f.Fix, f.fixName = e.fix.Edits, e.fix.Message
	}
	s.findings = append(s.findings, f)
}

// distinct returns the findings in the order of the source, each once. Of two
// that are alike, the earlier stays, unless it is the less certain.
func distinct(findings []Finding) (kept []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(summary.ComparePositions(a.Position, b.Position), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Certainty, b.Certainty))
	})
	here := 0 // the first that is kept at the position
	for _, f := range findings {
		if here < len(kept) && kept[here].Position != f.Position {
			here = len(kept)
		}
		if !slices.ContainsFunc(kept[here:], f.alike) {
			kept = append(kept, f)
		}
	}
	return kept
}

func (f *Finding) alike(g Finding) bool {
	return f.Check == g.Check && slices.Equal(f.Locks, g.Locks) && (f.Check != directive.Directive || f.Message == g.Message)
}

// written reports whether something may lock the class exclusively, and what that assumes.
func written(l *record.Layer, class ident.Class) (bool, assume.Set) {
	use, _ := l.Use(class)
	if use.Written {
		return true, 0
	}
	return use.Reachable, assume.ExportedWriter
}

// noun names a lock as the package pkg would, with the mode if that is shared.
func noun(class ident.Class, mode summary.Mode, pkg string) string {
	if mode == summary.Read {
		return class.In(pkg) + " for reading"
	}
	return class.In(pkg)
}

// compareCertainty puts what is likely before what is possible.
func compareCertainty(a, b assume.Set) int {
	switch {
	case a.Weaker(b):
		return 1
	case b.Weaker(a):
		return -1
	}
	return 0
}
