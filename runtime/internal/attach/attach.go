// Package attach connects the tracker to the overlay's package sync, through
// package seam. Without the overlay it does nothing.
//
// A program built with the overlay has this package twice if it also imports
// package lock: the overlay's copy and its own, each with its tracker. Then the
// program's copy serves, and the overlay's stays idle.
package attach

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// Host is called by the overlay's copy. It calls start with the tracker that
// will serve, now or as soon as that is initialised.
func Host(start func(*seam.Tracker)) {
	switch {
	case !seam.HasGuest:
		warnIfUnserved()
		start(tracker())
	case seam.Guest != nil:
		start(seam.Guest)
	default:
		seam.Host = start
	}
}

func tracker() *seam.Tracker {
	return &seam.Tracker{Look: look, TimeHolds: track.TimeHolds, Start: start, Flush: track.Flush, Snapshot: snapshot, Survey: survey, ReportStuck: track.ReportStuck, Shape: track.Shape}
}

func start(forceOrder, quiet bool, agent seam.Agent) {
	if forceOrder {
		track.ForceOrder()
	} else if _, _, said := settings.Cut(os.Getenv(settings.Variable), "order"); !said {
		track.Configure(func(s *track.Settings) { s.Order = true })
	}
	if quiet {
		silence()
	}
	std := stdlib(agent.Standard)
	track.Intercept(func(r *graph.Report) bool { return !std.owns(r) && consult(agent.Review, r) })
	track.Annotate(func(s *graph.Snapshot) {
		std.prune(s)
		spellLocks(s, agent.Spell)
	})
	install(&agent.Runtime)
}

// silence replaces the default reporter, but not one that the program has set.
func silence() {
	if own := track.SetReporter(&track.Reporter{Report: func(graph.Report) {}, Dropped: func(int) {}}); own != nil {
		track.SetReporter(own)
	}
}

func consult(review seam.Review, r *graph.Report) (keep bool) {
	data, err := json.Marshal(r)
	if err != nil {
		return true
	}
	if data = review(data); data == nil {
		return false
	}
	// An agent of another release may have dropped fields, so take only its edits.
	var reviewed graph.Report
	if json.Unmarshal(data, &reviewed) == nil {
		spelled := graph.Index(reviewed.Locks)
		r.Locks, r.Notes = slices.Clone(r.Locks), reviewed.Notes
		for i, l := range r.Locks {
			r.Locks[i].Spelling = spelled.Get(l.ID).Spelling
		}
	}
	return true
}

func snapshot(order bool) []byte {
	if order {
		return encode(track.Surveyed())
	}
	return encode(track.Waits())
}

func survey(prove bool) []byte { return encode(track.Survey(prove)) }

func encode(s graph.Snapshot) []byte {
	data, _ := s.MarshalJSON() // The agent says so if it gets nothing.
	return data
}
