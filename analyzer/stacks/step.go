package stacks

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Step is a line that does something to an awaited object.
type Step struct {
	Verb string // such as "closes"
	At   graph.Frame
	// Standard says that the line is in the standard library.
	Standard bool

	fn *alias.Func
}

var verbs = map[signals.Verb]string{
	signals.Send: "sends on", signals.Receive: "receives from", signals.Close: "closes", signals.Cancel: "cancels", signals.Done: "calls Done on",
	signals.Spawn: "calls Go on", signals.Wake: "signals", signals.Acquire: "takes from", signals.Release: "gives back to", signals.Stop: "stops", signals.Reset: "resets",
}

func (r *Reading) step(a *signals.Act) Step {
	return Step{verbs[a.Verb], r.frameOf(a.Op), a.Func.Record.Std, a.Func}
}

func (r *Reading) frameOf(op *alias.Op) graph.Frame {
	line := op.Line
	if op.Comm != nil {
		line = op.Comm.Line
	}
	return r.frame(funcName(op.Func.ID), op.Func.File, line)
}

func funcName(id summary.FuncID) string {
	name, numbers, nested := strings.Cut(id.Name, "$")
	if name, _, _ = strings.Cut(name, "#"); nested {
		name += ".func" + strings.ReplaceAll(numbers, "$", ".")
	}
	return strings.TrimPrefix(id.Type.Name+"."+name, ".")
}

func (c *Case) steps(acts []*signals.Act) (steps []Step) {
	for _, a := range acts {
		steps = append(steps, c.reading.step(a))
	}
	return steps
}

// Signals returns the lines that can end the wait.
func (c *Case) Signals() []Step { return c.steps(c.inner.Shown()) }

// Made returns the line that makes the awaited object, if that can be only one, and its name does not say so.
func (c *Case) Made() (at graph.Frame, found bool) {
	if op := c.inner.Made(); op != nil && c.inner.Maker() == nil && !op.Func.Record.Std {
		return c.reading.frameOf(op), true
	}
	return at, false
}

// Takers returns the lines that take a share of a pool.
func (c *Case) Takers() []Step { return c.steps(c.inner.Takers()) }

// Causes returns the lines that can leave the wait without an end: they stop its timer, or set its channel to nil.
func (c *Case) Causes() (steps []Step) {
	if c.inner.Spent != nil {
		return c.steps([]*signals.Act{c.inner.Spent})
	}
	for _, o := range c.inner.Nils() {
		steps = append(steps, Step{Verb: "clears", At: c.reading.frame(funcName(o.ID), c.reading.alias.Func(o.ID).File, o.Line)})
	}
	return steps
}

// Spent reports whether the wait is for a timer that has just been stopped.
func (c *Case) Spent() bool { return c.inner.Spent != nil }

// Skips returns the lines at which the waiter's request can be dropped, or the functions that have the signals can return without them.
func (c *Case) Skips() (steps []Step) {
	for _, op := range c.inner.Drops() {
		steps = append(steps, Step{Verb: "may have taken the request for", At: c.reading.frameOf(op), Standard: op.Func.Record.Std})
	}
	for _, signal := range c.inner.Shown() {
		for _, op := range c.inner.Skips(signal) {
			steps = append(steps, Step{Verb: "can return without", At: c.reading.frameOf(op), Standard: op.Func.Record.Std})
		}
	}
	return steps
}

// Runs reports whether the shape has a frame of the function that has the step.
func (s *Shape) Runs(step Step) bool {
	return slices.ContainsFunc(s.places, func(at *place) bool { return at.fn == step.fn })
}

// Own returns the innermost frame outside the standard library, or else the innermost of all.
func (s *Shape) Own() graph.Frame {
	if i := slices.IndexFunc(s.example.Stack, isUsers); i >= 0 {
		return s.calls[i]
	}
	return s.Calls.Site()
}
