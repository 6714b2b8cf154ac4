package analyzer

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A scope is the code that findings can be placed in: one package, or for Join
// all that were named.
type scope struct {
	config   Config
	path     string // of the package, or "" for Join
	world    *summary.World
	imports  importSet
	mine     func(*summary.Site) bool
	declared order.Declared
	uses     map[ident.Class]summary.Use
	cyclic   map[[2]summary.Node]bool // the arcs of the cycles found
	stuck    []token.Position         // the calls that take a held lock again
	reports  []report
}

// A report is a finding before directives have had their say.
type report struct {
	Finding
	pos token.Pos
	pkg string
}

// evidence is what a finding says.
type evidence struct {
	message string
	locks   []ident.Class
	chains  []*summary.Trace
}

func (s *scope) report(check Check, at *summary.Site, e evidence) {
	if at == nil || s.config.Disabled[check] {
		return
	}
	f := Finding{Check: check, Position: at.Position, Func: at.Func, Message: e.message}
	for _, class := range e.locks {
		if !class.IsZero() && (check == Unordered || !slices.Contains(f.Locks, classOf(class))) {
			f.Locks = append(f.Locks, classOf(class))
		}
	}
	for _, t := range e.chains {
		if t != nil {
			f.Chains = append(f.Chains, chainOf(t))
		}
	}
	s.reports = append(s.reports, report{f, at.Pos(), at.Pkg})
}

// sorted returns the reports in the order of the source, each once.
func (s *scope) sorted() []report {
	slices.SortStableFunc(s.reports, func(a, b report) int { return compareFindings(a.Finding, b.Finding) })
	return slices.CompactFunc(s.reports, func(a, b report) bool { return compareFindings(a.Finding, b.Finding) == 0 })
}

func compareFindings(a, b Finding) int {
	return cmp.Or(summary.ComparePositions(a.Position, b.Position), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Message, b.Message))
}

// anchor picks the place for a finding: the first step of the chains that is in
// scope, else where the callback was stored, else the import that brings it in.
func (s *scope) anchor(via *summary.Site, chains ...*summary.Trace) *summary.Site {
	for _, t := range chains {
		for site := range t.Sites() {
			if s.mine(site) {
				return site
			}
		}
	}
	if via != nil && s.mine(via) {
		return via
	}
	return s.imports.leadingTo(cmp.Or(via, chains[0].Site).Pkg)
}

func (s *scope) use(class ident.Class) summary.Use {
	use, seen := s.uses[class]
	if !seen {
		if s.uses == nil {
			s.uses = map[ident.Class]summary.Use{}
		}
		use, _ = s.world.Use(class)
		s.uses[class] = use
	}
	return use
}

// written reports whether something may lock the class exclusively.
func (s *scope) written(class ident.Class) bool {
	use := s.use(class)
	return use.Written || use.Reachable
}

func (c Class) ident() ident.Class { return ident.Class{Pkg: c.Package, Name: c.Name} }

func classOf(c ident.Class) Class { return Class{Package: c.Pkg, Name: c.Name} }

func chainOf(t *summary.Trace) (chain Chain) {
	for site := range t.Sites() {
		chain = append(chain, Step{Position: site.Position, Func: site.Func, Text: site.Text})
	}
	return chain
}
