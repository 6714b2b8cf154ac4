package check

// This file says which edges the code keeps apart in time. A tracker cannot see that.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A timing is when an edge is taken.
type timing struct {
	gates    []record.Gate
	unshared bool
}

var testFunc = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)`)

// ofTest reports whether a site is in a test function, or in a closure of one. What such a
// function keeps apart, the code's other callers need not.
func ofTest(site *summary.Site) bool { return site.InTest() && testFunc.MatchString(site.Func) }

func timingOf(e *record.Edge) timing {
	if ofTest(e.To.Trace.Site) {
		return timing{}
	}
	gates := slices.DeleteFunc(slices.Clone(e.Gates), func(g record.Gate) bool {
		return !g.Kind.Timing() || e.To.Trace.Site.InTest() && testFunc.MatchString(g.Class.Name)
	})
	return timing{gates, e.Assumes&assume.SharedNew != 0}
}

// PrivateEdges returns the nestings in which no other goroutine can have one of the locks yet. They are not among [Program.Edges].
func (p *Program) PrivateEdges() (edges []Edge) {
	for r := range p.join.roots() {
		for _, l := range r.Layers() {
			for _, pair := range l.Observed.Get().Private {
				edges = append(edges, Edge{
					From: classOf(pair.Held.Class), To: classOf(pair.Taken.Class), Held: chainOf(pair.Held.Trace), Taken: chainOf(pair.Taken.Trace),
					timing: timing{unshared: !ofTest(pair.Taken.Trace.Site)},
				})
			}
		}
	}
	return edges
}

// Unshared reports whether one of the locks lies in an object that the code under test is still making.
func (e Edge) Unshared() bool { return e.timing.unshared }

// Join returns the channel or WaitGroup on which e waits for the end of f, or "". Since
// that is known by class, it does not count for package variables, which every instance shares.
func (e Edge) Join(f Edge) string {
	if !strings.Contains(e.From.Name+e.To.Name+f.From.Name+f.To.Name, ".") {
		return ""
	}
	for _, g := range e.timing.gates {
		if g.Kind == record.After && slices.Contains(f.timing.gates, record.Gate{Class: g.Class, Kind: record.Before}) {
			return g.Class.String()
		}
	}
	return ""
}
