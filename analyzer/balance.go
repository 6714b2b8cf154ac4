package analyzer

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkBalance reports the locks that stay held, and the releases without a hold.
func (c *check) checkBalance() {
	var all []flow.Leak
	leaked := map[*summary.Site]bool{}
	for _, f := range c.funcs {
		leaks, misuses := f.Faults()
		for _, l := range leaks {
			all, leaked[l.Hold.Trace.Site] = append(all, l), leaked[l.Hold.Trace.Site] || l.Kind != flow.Recovered
		}
		for i := range misuses {
			c.misuse(&misuses[i])
		}
	}
	for i := range all {
		if !c.reportedElsewhere(all[i].Hold.Trace, leaked) {
			c.leak(&all[i])
		}
	}
}

// reportedElsewhere reports whether the hold is a callee's leak, or is carried
// round a loop and reported where it is taken again.
func (c *check) reportedElsewhere(take *summary.Trace, leaked map[*summary.Site]bool) bool {
	for site := range take.Next.Sites() {
		if leaked[site] && site != take.Site {
			return true
		}
	}
	return !c.config.Disabled[Relock] && slices.Contains(c.stuck, take.Site.Position)
}

func (c *check) leak(l *flow.Leak) {
	class := c.world.Class(l.Hold.Path)
	subject := class.In(c.path)
	if !l.Hold.Mode.Mutex() {
		subject = "a permit of " + subject
	}
	message := fmt.Sprintf("%s (%s) %s", subject, steps(l.Hold.Trace), howLeaked(l))
	c.report(Leak, c.leakAnchor(l), evidence{message, []ident.Class{class}, []*summary.Trace{l.Hold.Trace, l.Leaves, l.Release}})
}

// leakAnchor is the return that leaks, or else the take in the function that
// should have released it.
func (c *check) leakAnchor(l *flow.Leak) *summary.Site {
	if l.Kind != flow.Recovered {
		return c.anchor(nil, l.Leaves, l.Hold.Trace)
	}
	taken, _ := l.Hold.Trace.Fork(l.Leaves)
	return c.anchor(nil, taken, l.Hold.Trace)
}

func howLeaked(l *flow.Leak) string {
	elsewhere := ""
	if l.Release != nil {
		elsewhere = fmt.Sprintf(", though another path releases it (%s)", steps(l.Release))
	}
	switch l.Kind {
	case flow.Continued:
		return "is still held when the loop goes round" + elsewhere
	case flow.Dropped:
		return "is never released: the function that releases it is dropped"
	case flow.Recovered:
		return fmt.Sprintf("stays held after a panic (%s) that is recovered; release it with defer", steps(l.Leaves))
	default:
		return "is still held when the function returns here" + elsewhere
	}
}

func (c *check) misuse(m *flow.Misuse) {
	class := c.world.Class(m.Release.Path)
	message := fmt.Sprintf("%s is released (%s) %s", class.In(c.path), steps(m.Release.Trace), howMisused(m))
	c.report(Unlock, c.anchor(nil, m.Release.Trace), evidence{message, []ident.Class{class}, []*summary.Trace{m.Earlier, m.Release.Trace}})
}

func howMisused(m *flow.Misuse) string {
	switch {
	case m.Kind == flow.WrongMode && m.Release.Mode == summary.Read:
		return fmt.Sprintf("as a read lock, but is held for writing (%s)", steps(m.Earlier))
	case m.Kind == flow.WrongMode:
		return fmt.Sprintf("as a write lock, but is held for reading (%s)", steps(m.Earlier))
	case m.Kind == flow.Twice:
		return fmt.Sprintf("after it was released already (%s)", steps(m.Earlier))
	case m.Kind == flow.Sometimes:
		return fmt.Sprintf("on a path that has not locked it (%s is passed by)", steps(m.Earlier))
	default:
		return "though nothing has locked it"
	}
}
