package graph

import "time"

// A Survey is what a running program knows of all its goroutines. With the source,
// lockgraph explain can judge from it the waits that the program cannot.
type Survey struct {
	// Time is when it was taken, which may be before the rest of its snapshot.
	Time time.Time `json:"time,omitzero"`
	// Dump is their stacks, as [runtime.Stack] prints them.
	Dump string `json:"dump"`
	// Goroutines has what the stacks do not show. Only a program that the lockgraph
	// command built knows that, or the fields below.
	Goroutines []Surveyed `json:"goroutines,omitempty"`
	// NoTimers says that no timer is set, and Asleep that nothing can ever run again.
	NoTimers bool `json:"no_timers,omitempty"`
	Asleep   bool `json:"asleep,omitempty"`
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

// Index returns the survey's goroutines by their ID. The survey may be nil.
func (s *Survey) Index() map[GoroutineID]Surveyed {
	index := map[GoroutineID]Surveyed{}
	for i := 0; s != nil && i < len(s.Goroutines); i++ {
		index[s.Goroutines[i].ID] = s.Goroutines[i]
	}
	return index
}
