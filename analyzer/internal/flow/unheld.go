package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// unheld finds the releases of a caller's lock that no caller can be holding.
func (f *Func) unheld() (misuses []misuse) {
	for _, e := range f.exits {
		for _, r := range e.Releases {
			if r.Maybe || !r.Mode.Mutex() || f.expected(r) {
				continue
			}
			if i := slices.IndexFunc(f.pairs, func(p pair) bool { return p.release.Trace == r.Trace && p.hold.Path == r.Path }); i >= 0 {
				misuses = append(misuses, misuse{record.Sometimes, r, f.pairs[i].hold.Trace})
			} else if f.forgets(r) {
				misuses = append(misuses, misuse{kind: record.Never, release: r})
			}
		}
	}
	return union(nil, misuses, func(a, b misuse) bool { return a.release.Trace == b.release.Trace })
}

// expected reports whether a caller may well hold what r releases.
func (f *Func) expected(r summary.Release) bool {
	for _, site := range f.Callers {
		for _, c := range site.Contexts {
			if slices.ContainsFunc(slices.Concat(c.Held, c.MayHeld), func(h summary.Hold) bool { return f.pkg.Program.MayBeSame(h.Path, r.Path.Forget()) }) {
				return true
			}
		}
	}
	use, known := f.pkg.Program.Use(f.pkg.Program.Class(r.Path))
	return !known || !f.Exported() && len(f.Callers) > 0 || f.SSA.Parent() != nil || use.Reachable && len(f.pairs) == 0 ||
		slices.ContainsFunc(f.pkg.Funcs, func(g *Func) bool { return g.mayKeep(r.Path) })
}

func (f *Func) mayKeep(path ident.Path) bool {
	return slices.ContainsFunc(f.Summary.Outcomes, func(o summary.Outcome) bool {
		return slices.ContainsFunc(slices.Concat(o.Holds, o.MayHold), func(h summary.Hold) bool {
			return f.pkg.Program.Class(h.Path) == f.pkg.Program.Class(path) || !h.Path.Settled()
		})
	})
}

// forgets reports whether r is the deferred release of a function that anyone
// can call, and that lacks the take before it.
func (f *Func) forgets(r summary.Release) bool {
	return f.Exported() && r.Trace.Len() == 1 && f.pkg.Program.Class(r.Path).Pkg == f.pkg.Record.Path &&
		slices.ContainsFunc(f.Sites, func(site *Site) bool { return site.Deferred() && site.Where() == r.Trace.Site })
}

// takenByGoroutine reports whether f starts a goroutine that ends holding the
// lock, for f to release.
func (f *Func) takenByGoroutine(path ident.Path) bool {
	return slices.ContainsFunc(f.pkg.Funcs, func(g *Func) bool {
		return slices.ContainsFunc(g.Callers, func(s *Site) bool { return s.Async() && s.Func == f }) && (g.mayKeep(path) || g.onlyTakes())
	})
}

// onlyTakes reports whether f takes locks and releases none.
func (f *Func) onlyTakes() bool {
	return slices.ContainsFunc(f.Sites, func(s *Site) bool { return len(s.Holds()) > 0 }) &&
		!slices.ContainsFunc(f.Sites, func(s *Site) bool { return len(s.releases()) > 0 })
}

// takesForStarter reports whether f is a goroutine that only takes locks, started
// by a function that releases one which it has not taken.
func (f *Func) takesForStarter() bool {
	return slices.ContainsFunc(f.Callers, func(s *Site) bool {
		return s.Async() && slices.ContainsFunc(s.Func.exits, func(e exit) bool { return len(e.Releases) > 0 })
	}) && f.onlyTakes()
}
