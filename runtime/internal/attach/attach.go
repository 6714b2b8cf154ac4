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

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// Host is called by the overlay's copy. It calls start with the tracker that
// will serve, now or as soon as that is initialised.
func Host(start func(*seam.Tracker)) {
	switch {
	case !seam.HasGuest:
		start(tracker())
	case seam.Guest != nil:
		start(seam.Guest)
	default:
		seam.Host = start
	}
}

func tracker() *seam.Tracker {
	return &seam.Tracker{Start: start, Flush: track.Flush, Snapshot: snapshot, Learned: func() uint64 { return 0 }}
}

func start(forceOrder bool, review seam.Review) {
	// The tracker has already named any bad setting.
	_ = track.Parse("order=1," + os.Getenv("LOCKGRAPH"))
	if forceOrder {
		track.ForceOrder()
	}
	track.Intercept(func(r *graph.Report) bool { return consult(review, r) })
	install()
}

func consult(review seam.Review, r *graph.Report) bool {
	data, err := json.Marshal(r)
	if err != nil {
		return true
	}
	edited, printed := review(data)
	if edited == nil {
		return false
	}
	// The report's stacks are shared, so it must not be decoded over.
	var reviewed graph.Report
	if json.Unmarshal(edited, &reviewed) == nil {
		r.Locks, r.Notes = reviewed.Locks, reviewed.Notes
	}
	return !printed
}

func snapshot(order bool) []byte {
	data, _ := track.Snapshot().MarshalJSON() // The agent says so if it gets nothing.
	return data
}
