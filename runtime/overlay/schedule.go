package overlay

import "github.com/lockgraph/lockgraph/runtime/internal/schedule"

const (
	// PlanVariable names the environment variable that gives a test binary the path of a [Plan], in JSON.
	PlanVariable = schedule.Variable
	// OutcomeSuffix is added to that path to make the one at which it leaves an [Outcome].
	OutcomeSuffix = schedule.OutcomeSuffix
)

type (
	// A Plan is what one run of a binary with scheduling points is to do.
	Plan = schedule.Plan
	// A Step delays some visits to one point, or chooses a select's case there.
	Step = schedule.Step
	// A Site names a scheduling point.
	Site = schedule.Site
	// A Point is a scheduling point that a run has reached.
	Point = schedule.Point
	// A Trace is what was seen of a run.
	Trace = schedule.Trace
	// An Effect is what a [Step] did.
	Effect = schedule.Effect
	// An Outcome is what became of a [Plan].
	Outcome = schedule.Outcome
)
