package dump

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// snapshotHead is how much of its start shows that the input is a snapshot, also an indented one.
const snapshotHead = 256

// snapshotStart tells a snapshot from a log in JSON.
var snapshotStart = regexp.MustCompile(`^\x{feff}?\s*\{\s*"version":\s*\d+,\s*("time":\s*"[^"]*",\s*)?"(program|pid|locks)"`)

func readSnapshot(r io.Reader) ([]*Dump, error) {
	s, err := graph.Read(r)
	if err != nil {
		return nil, err
	}
	d, err := OfSurvey(s)
	return []*Dump{d}, err
}

// OfSurvey returns the dump that a snapshot carries, with what its process knew of each goroutine.
func OfSurvey(s graph.Snapshot) (*Dump, error) {
	if s.Survey == nil {
		return nil, errors.New("this snapshot has no goroutine stacks; lockgraph graph shows what it has")
	}
	dumps, err := Read(strings.NewReader(s.Survey.Dump))
	if err != nil {
		return nil, err
	}
	d, surveyed := dumps[0], s.Survey.Index()
	d.Flaws = slices.DeleteFunc(d.Flaws, func(f Flaw) bool { return f.Kind == Lone })
	if len(surveyed) == 0 { // Package lock by itself knows too little of the other locks.
		return d, nil
	}
	d.Snapshot = &s
	// The others are lockgraph's own, or have only just begun.
	d.Goroutines = slices.DeleteFunc(d.Goroutines, func(g *Goroutine) bool {
		known, listed := surveyed[graph.GoroutineID(g.ID)]
		g.Waited, g.Leaked = max(g.Waited, known.For), known.Leaked
		return !listed && g.Parent == 0
	})
	return d, nil
}
