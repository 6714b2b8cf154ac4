// Package schedule steers the goroutines of a test binary, for lockgraph provoke.
//
// A scheduling point is a line at which the program locks, or uses a channel, a
// WaitGroup or a Cond. A schedule is a few steps, each of which delays the goroutines
// that come to one point, or has a select there try one case first. Go's scheduler
// might have done either, so every schedule is legal. This one lets a Close overtake a send:
//
//	{At: send at pool.go:35, From: 1, Times: 1, Until: close at pool.go:50, For: 1s}
//
// The command writes a [Plan] to a file, and the binary leaves an [Outcome] beside it.
// Both ends are of one release. Only a [Step] is ever kept, in a replay command.
package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const (
	// Variable names the environment variable that has the path of the plan.
	Variable = "LOCKGRAPH_PLAN"
	// OutcomeSuffix is added to that path to make the path of the outcome.
	OutcomeSuffix = ".out"
)

// An Op is what is done at a point.
type Op uint8

// The operations. Call is any other that package context, io or reflect does for its caller.
const (
	Lock Op = iota
	RLock
	Send
	Receive
	Close
	Select
	Add
	Done
	Wait
	Signal
	Broadcast
	Call
)

var opNames = []string{"Lock", "RLock", "send", "receive", "close", "select", "Add", "Done", "Wait", "Signal", "Broadcast", "call"}

// String returns the word that the source, or Go's specification, has for it.
func (op Op) String() string { return opNames[op] }

// MarshalText implements [encoding.TextMarshaler].
func (op Op) MarshalText() ([]byte, error) { return []byte(op.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (op *Op) UnmarshalText(text []byte) error {
	i := slices.Index(opNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is no operation", text)
	}
	*op = Op(i)
	return nil
}

// A Site names a point in a way that holds in any checkout, whatever is inlined.
type Site struct {
	Op Op `json:"op"`
	// Func is the declared function around it, without package or receiver.
	Func string `json:"func"`
	// File has no directory.
	File string `json:"file"`
	Line int    `json:"line"`
}

// String spells the site as "the send at pool.go:35".
func (s Site) String() string { return fmt.Sprintf("the %s at %s:%d", s.Op, s.File, s.Line) }

// A Step acts on a run of consecutive visits to one point.
type Step struct {
	At Site `json:"at"`
	// From is the first visit, counted from one over all goroutines, and Times how many there are.
	From  int `json:"from"`
	Times int `json:"times"`
	// For is the longest delay of each.
	For time.Duration `json:"for_ns,omitempty"`
	// Until ends a delay once other goroutines have come to all of these.
	Until []Site `json:"until,omitempty"`
	// Prefer is the case that a select takes if it is ready. Cases count from one:
	// first the sends as they are written, then the receives.
	Prefer int `json:"prefer,omitempty"`
}

// A Plan is what one run of a test binary is to do.
type Plan struct {
	Steps []Step
	// Deadline, unless zero, is when the delays are lifted and the run is judged.
	Deadline time.Duration
	// Brief asks only whether a known hang is back: it waits less for a ring to last, and asks the source less.
	Brief bool
}

// An Outcome is what became of a [Plan].
type Outcome struct {
	Trace
	// Hung says that a hang stood, certain, with every delay lifted. Hangs has its reports,
	// and Blocked the innermost line of each goroutine that was waiting then.
	Hung    bool
	Hangs   []graph.Report
	Blocked []graph.Frame
	// Overdue says that the deadline passed. Leads then has what the tests were waiting for.
	Overdue bool
	Leads   []graph.Report
	// Predictions are the cycles and rereads that the run has learned.
	Predictions []graph.Report
}

// A Trace is what the scheduler has seen of a run. It refers to points by their index.
type Trace struct {
	Elapsed time.Duration
	// Points are in the order of their first visits.
	Points []Point
	// Orders lists the points that used one object in turn, on different goroutines.
	Orders [][2]int
	// Concurrent says that more than one goroutine came to a point.
	Concurrent bool
	// Full says that there were more points than a trace holds.
	Full bool
	// Effects has an entry for each step.
	Effects []Effect
}

// A Point is a scheduling point that a run has reached.
type Point struct {
	Site
	// Path is the file as a stack names it.
	Path   string
	Visits int
	// Sends and Recvs count the cases of a select.
	Sends, Recvs int
}

// An Effect describes the last visit at which a step let another goroutine by, or else the last that it acted on.
type Effect struct {
	// Visit is zero if the step never acted.
	Visit int
	// Before is the point that the goroutine had passed last, or -1.
	Before int
	// Meanwhile lists the first points that others came to during the delay.
	Meanwhile []int
}
