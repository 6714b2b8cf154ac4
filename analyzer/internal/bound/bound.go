// Package bound holds every limit on the work of the analysis.
//
// Past a bound a thing is unknown. With more than [Held] locks at once, for
// example, each further one is only may-held: it starts no finding, releasing it
// is no fault, and it still counts as a gate that rules cycles out. So a bound
// can lose a finding, but never makes one. The function in which it was met is
// noted in the record, and counted in the output.
package bound

import (
	"fmt"
	"strings"
)

// A Bound is one kind of limit.
type Bound uint8

// The bounds.
const (
	States Bound = iota
	Held
	Takes
	Effects
	Instances
	Calls
	Depth
	Choices
	Callbacks
	Steps
	Rounds
	Routes
	RouteCalls
	Count // of bounds
)

// Limits gives each bound its value.
type Limits [Count]int

// Default holds the values in force.
var Default = Limits{
	States: 48, Held: 32, Takes: 128, Effects: 48, Instances: 3, Calls: 4, Depth: 5, Choices: 48, Callbacks: 6, Steps: 20000, Rounds: 4,
	Routes: 32, RouteCalls: 6,
}

var counted = [Count]string{
	States:     "ways of holding locks at one point",
	Held:       "locks held at once",
	Takes:      "locks taken below it",
	Effects:    "nested locks, callbacks, waits or stores below it",
	Instances:  "instances of one class below it",
	Calls:      "calls down to a lock that may stay held",
	Depth:      "fields or closures on the way to a value",
	Choices:    "values that one expression can have",
	Callbacks:  "callbacks within callbacks",
	Steps:      "effects of one call",
	Rounds:     "rounds of recursion",
	Routes:     "routes to a wait or its signals",
	RouteCalls: "calls on a route to a wait or a signal",
}

// A Set is the bounds that were met.
type Set uint16

// With returns s and b.
func (s Set) With(b Bound) Set { return s | 1<<b }

// Has reports whether one of the bounds is in s.
func (s Set) Has(bounds ...Bound) bool {
	var some Set
	for _, b := range bounds {
		some = some.With(b)
	}
	return s&some != 0
}

// String says what there was too much of.
func (s Set) String() string {
	var parts []string
	for b := range Count {
		if s.Has(b) {
			parts = append(parts, fmt.Sprintf("more than %d %s", Default[b], counted[b]))
		}
	}
	return strings.Join(parts, "; ")
}
