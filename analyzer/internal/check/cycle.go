package check

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkCycles reports the edges that go against the order of the others. One at a
// call that takes a held lock again is that fault, unless it breaks a declared order.
func (s *scope) checkCycles() {
	var all []cycle
	for _, inversion := range s.inversions(s.Layer) {
		if at := s.cycleAnchor(inversion); at != nil && (inversion.Declared != nil || !slices.Contains(s.relocks, at.Position)) {
			all = append(all, cycle{Inversion: inversion, at: at})
		}
	}
	for _, c := range distinctCycles(all) {
		s.cycle(c)
	}
}

// cycleAnchor is the place of the inversion or, if a program wrote that, of the
// nearest edge that a person can change.
func (s *scope) cycleAnchor(inversion order.Inversion) *summary.Site {
	e := inversion.Edge
	for _, back := range inversion.Back {
		if e.To.Trace.Site.Generated && e.To.Trace.Find(s.mine) == nil {
			e = back
		}
	}
	return s.pairAnchor(e.Via, e.From.Trace, e.To.Trace)
}

// A cycle is one inversion, in its place.
type cycle struct {
	order.Inversion
	at     *summary.Site
	others []*summary.Site // in further functions that make it
}

// distinctCycles keeps the plainest of the cycles that one change would mend.
func distinctCycles(all []cycle) (kept []cycle) {
	slices.SortStableFunc(all, func(a, b cycle) int {
		return cmp.Or(compareCertainty(a.Assumes, b.Assumes), cmp.Compare(len(a.Back), len(b.Back)), a.Edge.To.Trace.Compare(b.Edge.To.Trace))
	})
	byHeld, placed := map[ident.Class][]int{}, map[token.Position]bool{}
	for _, s := range all {
		if placed[s.at.Position] && s.at.Func != "" {
			continue
		}
		alike := byHeld[s.Edge.From.Class]
		if i := slices.IndexFunc(alike, func(i int) bool { return kept[i].covers(&s) }); i < 0 {
			byHeld[s.Edge.From.Class], kept = append(alike, len(kept)), append(kept, s)
			placed[s.at.Position] = true
		} else {
			first := &kept[alike[i]]
			first.others = withOther(first.others, first.at, s.at)
		}
	}
	return kept
}

// covers reports whether t, which holds the same class, takes the same lock
// in the same function, or reaches it by the same inner call.
func (c *cycle) covers(t *cycle) bool {
	if c.Edge.To.Class != t.Edge.To.Class {
		return false
	}
	return c.at.Pkg == t.at.Pkg && c.at.Func == t.at.Func || shareCall(c.Edge.To.Trace, t.Edge.To.Trace)
}

// shareCall reports whether two chains meet before their last step.
func shareCall(a, b *summary.Trace) bool {
	for ; a.Next != nil; a = a.Next {
		for t := b; t.Next != nil; t = t.Next {
			if a.Site.Position == t.Site.Position {
				return true
			}
		}
	}
	return false
}

func (s *scope) cycle(c cycle) {
	pkg := c.at.Pkg
	proof := evidence{summary: cycleSummary(c.Inversion, pkg), message: cycleMessage(c.Inversion, pkg), others: c.others, assumes: c.Assumes}
	foreign := 0 // of the edges
	for _, edge := range slices.Compact(slices.Concat([]*record.Edge{c.Edge}, c.Back)) {
		if s.foreign(edge.From.Trace, edge.To.Trace) != 0 {
			foreign++
		}
		proof.locks = append(proof.locks, edge.From.Class, edge.To.Class)
		proof.sides = append(proof.sides,
			side{who(edge, pkg) + " holds " + end(&edge.From, "one ", pkg), edge.From.Trace}, side{"and takes " + end(&edge.To, "another ", pkg), edge.To.Trace})
	}
	if ring := len(proof.sides) / 2; foreign == ring || foreign > 0 && ring > 2 {
		proof.assumes |= assume.InDependency
	}
	s.report(directive.Cycle, c.at, proof)
}

func withOther(others []*summary.Site, first, other *summary.Site) []*summary.Site {
	if other.Func == first.Func || slices.ContainsFunc(others, func(s *summary.Site) bool { return s.Func == other.Func }) {
		return others
	}
	return append(others, other)
}

// cycleMessage names the inversion, and the first step of the way back.
func cycleMessage(inversion order.Inversion, pkg string) string {
	e := inversion.Edge
	if e.From.Part.Kind == record.Either {
		return sentence(e, pkg) + "; two calls can take them in opposite orders"
	}
	var against []string
	if back := inversion.Back; len(back) > 0 {
		if against = append(against, sentence(back[0], pkg)); len(back) > 1 {
			against = append(against, fmt.Sprintf("that leads back (%s)", back[len(back)-1].To.Trace.Ends()))
		}
	}
	if declared := inversion.Declared; len(declared) > 0 {
		whole := record.Order{Before: declared[0].Before, After: declared[len(declared)-1].After}
		against = append(against, fmt.Sprintf("%s declares %s", declared[0].At, whole.In(pkg)))
	}
	return sentence(e, pkg) + ", but " + strings.Join(against, ", and ")
}

// readersNote explains how a cycle blocks at a lock that both sides only read.
func readersNote(inversion order.Inversion) string {
	ring := append([]*record.Edge{inversion.Edge}, inversion.Back...)
	for i, e := range ring {
		if len(ring) > 1 && e.To.Mode == summary.Read && ring[(i+1)%len(ring)].From.Mode == summary.Read {
			return "; readers block each other once a writer is queued"
		}
	}
	return ""
}

func cycleSummary(inversion order.Inversion, pkg string) string {
	e, against := inversion.Edge, "the order of other code"
	switch {
	case e.From.Part.Kind == record.Either:
		return fmt.Sprintf("two %s are taken in no fixed order", e.To.Class.In(pkg))
	case len(inversion.Declared) > 0:
		against = "the declared order"
	}
	return fmt.Sprintf("%s is taken while %s is held, against %s", end(&e.To, "one ", pkg), end(&e.From, "another ", pkg), against) + readersNote(inversion)
}

// who names the function that makes an edge.
func who(e *record.Edge, pkg string) string {
	site := e.To.Trace.Site
	if site.Pkg != pkg {
		return ident.PackageName(site.Pkg) + "." + site.Func
	}
	return site.Func
}

// sentence says who takes what under what.
func sentence(e *record.Edge, pkg string) string {
	who := who(e, pkg)
	if e.Ordered && e.From.Class == e.To.Class {
		return fmt.Sprintf("%s leaves the order of two %s to InOrder (%s)", who, e.To.Class.In(pkg), e.To.Trace.Ends())
	}
	return fmt.Sprintf("%s takes %s (%s) while it holds %s", who, end(&e.To, "one ", pkg), e.To.Trace.Ends(), end(&e.From, "another ", pkg))
}

func end(e *record.End, article, pkg string) string {
	name := noun(e.Class, e.Mode, pkg)
	switch e.Part.Kind {
	case record.Whole:
		return name
	case record.Above:
		return "a parent's " + name
	case record.Below:
		return "a child's " + name
	case record.Element:
		return strings.Replace(name, e.Class.Name, e.Class.Name+"["+e.Part.Key+"]", 1)
	case record.Kept:
		return name + " in " + e.Part.Field.In(pkg)
	default:
		return article + name
	}
}
