package graph

import (
	"strings"
	"time"
)

// A Survey is what a running program knows of all its goroutines. With the source,
// lockgraph explain can judge from it the waits that the program cannot.
type Survey struct {
	// Time is when it was taken, which may be before the rest of its snapshot.
	Time time.Time `json:"time,omitzero"`
	// Dump is their stacks, as [runtime.Stack] prints them.
	Dump string `json:"dump"`
	// Goroutines has what the stacks do not show. Only a program that the lockgraph
	// command built knows that, or the field below.
	Goroutines []Surveyed `json:"goroutines,omitempty"`
	// Asleep says that nothing can ever run again.
	Asleep bool `json:"asleep,omitempty"`
}

// Surveyed is one goroutine of a [Survey].
type Surveyed struct {
	ID GoroutineID `json:"id"`
	// Test is the one that started it, directly or not, or that it runs.
	Test   string `json:"test,omitempty"`
	IsTest bool   `json:"is_test,omitempty"`
	// Since identifies its wait for another goroutine: it is another number once it has
	// run. It is zero if there is no such wait. For is how long that has lasted, at least.
	Since int64         `json:"since,omitempty"`
	For   time.Duration `json:"for_ns,omitempty"`
	// Objects are the addresses of the channels, or of whatever else it waits on.
	Objects []uint64 `json:"objects,omitempty"`
	// Timer says that one of those belongs to a timer that is set.
	Timer bool `json:"timer,omitempty"`
	// Leaked is the collector's proof that nothing can wake it.
	Leaked bool `json:"leaked,omitempty"`
}

// Serves reports whether the goroutine descends from a test, from one of its subtests, or from a test around it.
func (g Surveyed) Serves(test string) bool {
	return g.Test == test || strings.HasPrefix(g.Test, test+"/") || g.Test != "" && strings.HasPrefix(test, g.Test+"/")
}

// Index returns the survey's goroutines by their ID. The survey may be nil.
func (s *Survey) Index() map[GoroutineID]Surveyed {
	index := map[GoroutineID]Surveyed{}
	for i := 0; s != nil && i < len(s.Goroutines); i++ {
		index[s.Goroutines[i].ID] = s.Goroutines[i]
	}
	return index
}
