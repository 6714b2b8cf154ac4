package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A balance is what the last run of a function showed of its takes and releases.
type balance struct {
	returns  bool
	exits    []exit
	pairs    []pair
	paired   map[*summary.Site]bool // the takes that are released on some path
	drained  []summary.Release
	retaken  []summary.Hold
	misuses  []misuse
	panicked []leak
	harmless []*summary.Site // the panics that it recovers from with no lock left held
	handOffs []pair
}

type pair struct {
	hold    summary.Hold
	release summary.Release
}

// A leak is a [record.Leak] that still knows its instance.
type leak struct {
	kind            record.LeakKind
	hold            summary.Hold
	leaves, release *summary.Trace
}

// A misuse is a [record.Misuse] that still knows its instance.
type misuse struct {
	kind    record.MisuseKind
	release summary.Release
	earlier *summary.Trace
}

func (s *solver) pair(h summary.Hold, r summary.Release) {
	if !s.recording {
		return
	}
	if s.paired == nil {
		s.paired = map[*summary.Site]bool{}
	}
	s.paired[h.Trace.Site], s.pairs = true, append(s.pairs, pair{h, r})
	for site := range h.Trace.Next.Sites() {
		s.pkg.consumed[site] = true
	}
}

func (s *solver) misuse(m misuse) {
	if s.recording && m.release.Mode.Mutex() {
		s.misuses = union(s.misuses, []misuse{m}, func(a, b misuse) bool {
			return a.release.Trace.Site == b.release.Trace.Site && !b.release.Assumes.Weaker(a.release.Assumes)
		})
	}
}

// handedOff notes a tracked lock that a go statement takes over.
func (s *solver) handedOff(site *Site, h summary.Hold, r summary.Release) {
	if s.recording && site.Async() && h.Tracked {
		s.handOffs = union(s.handOffs, []pair{{h, r}}, func(a, b pair) bool { return a.release.Trace.Site == b.release.Trace.Site })
	}
}

// allowHandoff notes a call of AllowHandoff. One on a lock without a class may
// be on any.
func (p *Package) allowHandoff(lock summary.Value) {
	class := p.Program.Class(p.Program.Alias(lock).Path)
	p.Program.Classes[class] = p.Program.Classes[class].With(record.Use{Allowed: true})
}

func (s *solver) stuck(holds []summary.Hold) {
	if s.recording {
		s.retaken = union(s.retaken, holds, sameHold)
	}
}

// Observe adds the function's leaks, bad releases and hand-offs to o.
func (f *Func) Observe(o *record.Observed) {
	defer f.pkg.Program.Note(&f.Notes)()
	leaks, misuses := f.faults()
	for _, l := range leaks {
		o.Leaks = append(o.Leaks, record.Leak{
			Kind: l.kind, Held: f.Op(l.hold.Lock, l.hold.Trace), Leaves: l.leaves, Release: l.release, Assumes: l.hold.Assumes | f.Premises,
		})
	}
	for _, m := range misuses {
		mayFail := func(s *Site) bool { return len(s.outcomes) > 1 && s.takesLike(m.release.Path) }
		if m.release.Trace.Len() > 1 && slices.ContainsFunc(f.Sites, mayFail) {
			m.release.Assumes |= f.pkg.Program.Assume(assume.FailedCall)
		}
		o.Misuses = append(o.Misuses, record.Misuse{
			Kind: m.kind, Release: f.Op(m.release.Lock, m.release.Trace), Earlier: m.earlier, Assumes: m.release.Assumes | f.Premises,
		})
	}
	for _, p := range f.handOffs {
		o.HandOffs = append(o.HandOffs, record.HandOff{Held: f.Op(p.hold.Lock, p.hold.Trace), Release: p.release.Trace, Assumes: p.hold.Assumes | p.release.Assumes})
	}
}

// Op describes an operation of f on a lock.
func (f *Func) Op(l summary.Lock, trace *summary.Trace) record.Op {
	op := record.Op{Class: f.pkg.Program.Class(l.Path), Mode: l.Mode, Trace: trace}
	if op.Class.IsZero() && l.Path.Kind() == ident.Param {
		op.Name = l.Path.Spell(f.Param(l.Path.Root().Index).Name())
	}
	return op
}

// faults returns the function's leaks and bad releases. Both need every path to
// have been followed.
//
// A lock that seems both to leak and to be released when not held gets
// neither: two branches agree in a way that the analysis cannot see.
func (f *Func) faults() (leaks []leak, misuses []misuse) {
	if f.Bounds.Has(bound.States, bound.Held) {
		return nil, nil
	}
	prog := f.pkg.Program
	leaked, misused := f.leaks(), slices.Concat(f.misuses, f.unheld())
	leaks = filter(leaked, func(l leak) bool {
		misusedToo := slices.ContainsFunc(misused, func(m misuse) bool { return prog.MayBeSame(l.hold.Path, m.release.Path) })
		return !prog.Assuming(assume.BranchesAgree, misusedToo || f.releasesForCaller(l.hold))
	})
	misuses = filter(misused, func(m misuse) bool {
		unbalanced := func(h summary.Hold) bool { return prog.MayBeSame(h.Path, m.release.Path) }
		return !slices.ContainsFunc(f.retaken, unbalanced) && !f.takenByGoroutine(m.release.Path) &&
			!slices.ContainsFunc(f.exits, func(e exit) bool { return slices.ContainsFunc(e.held, unbalanced) })
	})
	return slices.Concat(leaks, f.dropped(), f.panicLeaks()), misuses
}

func (f *Func) releasesForCaller(h summary.Hold) bool {
	return slices.ContainsFunc(f.exits, func(e exit) bool {
		return slices.ContainsFunc(e.Releases, func(r summary.Release) bool { return !r.Maybe && f.pkg.Program.MayBeSame(h.Path, r.Path) })
	})
}
