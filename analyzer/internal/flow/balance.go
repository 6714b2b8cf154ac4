package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A record is what the last run of a function showed of its takes and releases.
type record struct {
	exits    []exit
	pairs    []pair
	paired   map[*summary.Site]bool // the takes that are released on some path
	drained  []summary.Release
	retaken  []summary.Hold
	misuses  []Misuse
	panicked []Leak
}

type pair struct {
	hold    summary.Hold
	release summary.Release
}

// A LeakKind says how a lock is left held.
type LeakKind uint8

// The kinds of leak.
const (
	Returned  LeakKind = iota // a return skips the release
	Continued                 // the next turn of a loop does
	Dropped                   // the release func is thrown away
	Recovered                 // a panic does, and the program goes on
)

// A Leak is a lock that nobody will release.
type Leak struct {
	Kind    LeakKind
	Hold    summary.Hold
	Leaves  *summary.Trace // to the return or panic
	Release *summary.Trace // on another path, if there is one
}

// A MisuseKind says what is wrong with a release.
type MisuseKind uint8

// The kinds of misuse.
const (
	WrongMode MisuseKind = iota // Earlier is the take
	Twice                       // Earlier is the first release
	Sometimes                   // Earlier is the take that some paths skip
	Never                       // nothing takes the lock
)

// A Misuse is a release of what is not held.
type Misuse struct {
	Kind    MisuseKind
	Release summary.Release
	Earlier *summary.Trace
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

func (s *solver) misuse(m Misuse) {
	if s.recording && m.Release.Mode.Mutex() {
		s.misuses = union(s.misuses, []Misuse{m}, func(a, b Misuse) bool { return a.Release.Trace.Site == b.Release.Trace.Site })
	}
}

func (s *solver) stuck(holds []summary.Hold) {
	if s.recording {
		s.retaken = union(s.retaken, holds, sameHold)
	}
}

// Faults returns the function's leaks and bad releases.
//
// A lock that seems both to leak and to be released when not held gets
// neither: two branches agree in a way that the analysis cannot see.
func (f *Func) Faults() (leaks []Leak, misuses []Misuse) {
	leaks, misuses = f.leaks(), slices.Concat(f.misuses, f.unheld())
	leaked, misused := leaks, misuses
	alike := f.pkg.World.MayBeSame
	leaks = filter(leaked, func(l Leak) bool {
		return !slices.ContainsFunc(misused, func(m Misuse) bool { return alike(l.Hold.Path, m.Release.Path) }) && !f.releasesForCaller(l.Hold)
	})
	misuses = filter(misused, func(m Misuse) bool {
		unbalanced := func(h summary.Hold) bool { return alike(h.Path, m.Release.Path) }
		return !slices.ContainsFunc(f.retaken, unbalanced) && !f.takenByGoroutine(m.Release.Path) &&
			!slices.ContainsFunc(f.exits, func(e exit) bool { return slices.ContainsFunc(e.held, unbalanced) })
	})
	return slices.Concat(leaks, f.dropped(), f.panicked), misuses
}

func (f *Func) releasesForCaller(h summary.Hold) bool {
	return slices.ContainsFunc(f.exits, func(e exit) bool {
		return slices.ContainsFunc(e.Releases, func(r summary.Release) bool { return !r.Maybe && f.pkg.World.MayBeSame(h.Path, r.Path) })
	})
}
