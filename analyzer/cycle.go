package analyzer

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// maxSamples bounds the places that importers learn of for one pair of locks.
const maxSamples = 8

// checkCycles reports the edges that go against the order of the others, and
// marks them as blamed. It returns marked copies of the imported ones.
func (s *scope) checkCycles(own []*link.Edge) (blamed []summary.Edge) {
	graph := order.Graph{Imported: s.unblamed(), Declared: &s.declared, Written: s.written}
	via := map[*summary.Edge]*summary.Site{}
	for _, e := range own {
		if !s.permitted(&e.Edge) {
			graph.Own, via[&e.Edge] = append(graph.Own, &e.Edge), e.Via
		}
	}
	reported := map[culprit]bool{}
	s.cyclic = map[[2]summary.Node]bool{}
	for _, inversion := range graph.Inversions() {
		e := inversion.Edge
		for _, back := range inversion.Back {
			s.cyclic[[2]summary.Node{back.From.Node, back.To.Node}] = true
		}
		binding, isOwn := via[e]
		s.cycle(inversion, s.anchor(binding, e.To.Trace, e.From.Trace), reported)
		if isOwn {
			e.Blamed = true
		} else {
			blamed = append(blamed, *e)
			blamed[len(blamed)-1].Blamed = true
		}
	}
	return blamed
}

// permitted reports whether e nests two locks of a class that is declared to nest.
func (s *scope) permitted(e *summary.Edge) bool {
	return e.From.Class == e.To.Class && s.declared.Allows(e.From.Class, e.To.Class)
}

// An edgeID is equal for an edge and for the copy that marks it as blamed.
type edgeID struct {
	from, to    summary.Node
	held, taken token.Position
}

func idOf(e *summary.Edge) edgeID {
	return edgeID{e.From.Node, e.To.Node, e.From.Trace.Site.Position, e.To.Trace.Site.Position}
}

func blamedIn(units []*summary.Unit) map[edgeID]bool {
	blamed := map[edgeID]bool{}
	for _, u := range units {
		for i := range u.Edges {
			if u.Edges[i].Blamed {
				blamed[idOf(&u.Edges[i])] = true
			}
		}
	}
	return blamed
}

// unblamed returns the imported edges that no finding reports.
func (s *scope) unblamed() (edges []*summary.Edge) {
	blamed := blamedIn(s.world.Units)
	for _, u := range s.world.Units {
		for i := range u.Edges {
			if e := &u.Edges[i]; !blamed[idOf(e)] && !s.permitted(e) {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// sample picks the edges that importers get.
func sample(edges []*link.Edge) (kept []summary.Edge) {
	type kind struct {
		from, to        summary.Node
		modes           [2]summary.Mode
		gated, isBlamed bool
	}
	count := map[kind]int{}
	for _, e := range edges {
		k := kind{e.From.Node, e.To.Node, [2]summary.Mode{e.From.Mode, e.To.Mode}, len(e.Gates) > 0, e.Blamed}
		if !e.Implied && count[k] < maxSamples {
			count[k]++
			kept = append(kept, e.Edge)
		}
	}
	return kept
}

// A culprit is a function that takes two classes in the wrong order.
type culprit struct {
	from, to ident.Class
	pkg, fn  string
}

func (s *scope) cycle(inversion order.Inversion, at *summary.Site, reported map[culprit]bool) {
	e := inversion.Edge
	if at == nil || reported[culprit{e.From.Class, e.To.Class, at.Pkg, at.Func}] {
		return
	}
	reported[culprit{e.From.Class, e.To.Class, at.Pkg, at.Func}] = true
	proof := evidence{message: cycleMessage(inversion, at.Pkg)}
	for _, edge := range slices.Compact(slices.Concat([]*summary.Edge{e}, inversion.Back)) {
		proof.locks = append(proof.locks, edge.From.Class, edge.To.Class)
		proof.chains = append(proof.chains, edge.From.Trace, edge.To.Trace)
	}
	s.report(Cycle, at, proof)
}

func cycleMessage(inversion order.Inversion, pkg string) string {
	e := inversion.Edge
	if e.From.Part.Kind == summary.Either {
		return sentence(e, pkg) + ", and nothing fixes which of the two comes first, so two calls can take them in opposite orders"
	}
	var against []string
	for _, back := range inversion.Back {
		against = append(against, sentence(back, pkg))
	}
	for _, o := range inversion.Declared {
		against = append(against, fmt.Sprintf("%s declares %s < %s", place(o.Position), noun(o.Before, pkg), noun(o.After, pkg)))
	}
	return sentence(e, pkg) + ", but " + strings.Join(against, ", and ") + readersNote(inversion)
}

// readersNote explains how a cycle blocks at a lock that both sides only read.
func readersNote(inversion order.Inversion) string {
	ring := append([]*summary.Edge{inversion.Edge}, inversion.Back...)
	for i, e := range ring {
		if len(ring) > 1 && e.To.Mode == summary.Read && ring[(i+1)%len(ring)].From.Mode == summary.Read {
			return "; readers block each other once a writer is queued"
		}
	}
	return ""
}

// sentence says who takes what under what.
func sentence(e *summary.Edge, pkg string) string {
	who := e.To.Trace.Site.Func
	if other := e.To.Trace.Site.Pkg; other != pkg {
		who = ident.PackageName(other) + "." + who
	}
	if e.Ordered && e.From.Class == e.To.Class {
		return fmt.Sprintf("%s leaves the order of two %s to InOrder (%s)", who, noun(e.To.Class, pkg), steps(e.To.Trace))
	}
	return fmt.Sprintf("%s takes %s (%s) while it holds %s (%s)", who, end(&e.To, pkg), steps(e.To.Trace), end(&e.From, pkg), steps(e.From.Trace))
}

func end(e *summary.End, pkg string) string {
	name := nounIn(e.Class, e.Mode, pkg)
	switch e.Part.Kind {
	case summary.Whole:
		return name
	case summary.Above:
		return "a parent's " + name
	case summary.Below:
		return "a child's " + name
	case summary.Kept:
		return name + " in " + e.Part.Field.In(pkg)
	default:
		return "one " + name
	}
}
