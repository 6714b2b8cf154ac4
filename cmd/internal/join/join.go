// Package join makes one order graph between classes out of the source and any
// number of runs.
//
// A run knows instances, by numbers that mean nothing outside it. They are
// joined by call site: the site where an instance was taken tells its class in
// the source. Without source, instances are one lock if they have one name, or
// were taken at a common site.
package join

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Run is the snapshot of one process, and where it came from.
type Run struct {
	Name     string
	Snapshot graph.Snapshot
}

// A sighting is an edge of a run, with local paths.
type sighting struct {
	graph.Edge
	run      string
	from, to *instance
	gates    []*instance
	// matches lists the edges of the source that it can be.
	matches []int
}

type joiner struct {
	source    *Source
	nodes     nodes
	instances []*instance
	sightings []sighting
	// seenAlone holds the cycles that single runs found, and their edges.
	seenAlone []seenCycle
	out       graph.Snapshot
}

type seenCycle struct {
	report    graph.Report
	sightings []sighting
}

// Join returns the order graph between classes, with every cycle, and each
// run's deadlocks, in its Reports. The source may be nil.
func Join(source *Source, runs []Run) graph.Snapshot {
	j := joiner{source: source, nodes: nodes{ids: map[key]graph.LockID{}, sameLock: graph.Partition[site]{}}}
	if source == nil {
		j.source = new(Source)
	}
	for _, run := range runs {
		j.addRun(run)
	}
	j.identify()
	possible := j.possibleEdges()
	unmatched, aside := j.unmatchedEdges(source != nil)
	j.out.Edges = slices.Concat(possible, unmatched)
	j.findCycles(possible, source != nil)
	j.restore(aside)
	j.out.Version, j.out.Classes, j.out.Locks = graph.Version, true, Linked(j.nodes.locks, j.out.Edges)
	return j.out
}

func (j *joiner) addRun(run Run) {
	reader := runReader{joiner: j, name: run.Name, locks: run.Snapshot.Index(), seen: map[graph.LockID]*instance{}}
	for _, e := range run.Snapshot.Edges {
		if e.Origin != graph.Possible {
			reader.sight(e)
		}
	}
	cycles, complete := run.Snapshot.Cycles()
	for _, r := range cycles {
		reader.addCycle(r)
	}
	for _, r := range run.Snapshot.Verdict().Deadlocks {
		j.out.Reports = append(j.out.Reports, reader.attributed(r))
	}
	if !complete {
		j.note("%s: its order graph is too tangled to search to the end", run.Name)
	}
	for _, note := range run.Snapshot.Notes {
		j.note("%s: %s", run.Name, note)
	}
}

func (j *joiner) note(format string, args ...any) {
	j.out.Notes = append(j.out.Notes, fmt.Sprintf(format, args...))
}

// A runReader turns the edges of one run into sightings.
type runReader struct {
	*joiner
	name  string
	locks graph.LockIndex
	seen  map[graph.LockID]*instance
}

func (r runReader) instance(id graph.LockID) *instance {
	if r.seen[id] == nil {
		r.seen[id] = &instance{Lock: r.locks.Get(id)}
		r.instances = append(r.instances, r.seen[id])
	}
	return r.seen[id]
}

func (r runReader) sight(e graph.Edge) sighting {
	e.FromStack, e.ToStack = r.source.localize(e.FromStack), r.source.localize(e.ToStack)
	s := sighting{Edge: e, run: r.name, from: r.instance(e.From), to: r.instance(e.To), matches: r.source.matches(e)}
	for _, gate := range e.Gates {
		s.gates = append(s.gates, r.instance(gate))
	}
	r.sightings = append(r.sightings, s)
	return s
}

func (r runReader) addCycle(report graph.Report) {
	cycle := seenCycle{report: r.attributed(report)}
	for _, e := range report.Edges {
		cycle.sightings = append(cycle.sightings, r.sight(e))
	}
	r.seenAlone = append(r.seenAlone, cycle)
}

func (r runReader) attributed(report graph.Report) graph.Report {
	report.Notes = append(slices.Clip(report.Notes), "seen in "+r.name)
	return report
}

// identify gathers what the sightings tell about each instance.
func (j *joiner) identify() {
	// A call of InOrder takes locks of several classes, so it unites nothing.
	mixed := map[site]bool{}
	for _, s := range j.sightings {
		if s.InOrder {
			mixed[portable(s.ToStack.Site())] = true
		}
	}
	for _, s := range j.sightings {
		j.learn(s.from, s.FromStack, mixed, j.classes(s, func(e analyzer.Edge) analyzer.Class { return e.From }))
		j.learn(s.to, s.ToStack, mixed, j.classes(s, func(e analyzer.Edge) analyzer.Class { return e.To }))
	}
	for _, x := range j.instances {
		j.nodes.unite(x)
	}
}

// classes returns one end of each edge of the source that a sighting can be.
func (j *joiner) classes(s sighting, end func(analyzer.Edge) analyzer.Class) (classes []analyzer.Class) {
	for _, i := range s.matches {
		if c := end(j.source.edges[i]); !slices.Contains(classes, c) {
			classes = append(classes, c)
		}
	}
	return classes
}

func (j *joiner) learn(x *instance, taken graph.Stack, mixed map[site]bool, matched []analyzer.Class) {
	x.narrow(j.source.takes(taken.Site()))
	x.narrow(matched)
	if at := portable(taken.Site()); len(taken) > 0 && !mixed[at] && !slices.Contains(x.sites, at) {
		x.sites = append(x.sites, at)
	}
}

// Linked returns the locks that one of the edges touches.
func Linked(locks []graph.Lock, edges []graph.Edge) []graph.Lock {
	used := map[graph.LockID]bool{}
	for _, e := range edges {
		used[e.From], used[e.To] = true, true
	}
	return slices.DeleteFunc(slices.Clone(locks), func(l graph.Lock) bool { return !used[l.ID] })
}
