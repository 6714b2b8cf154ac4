package check

import (
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkUnlocks reports the releases without a hold.
func (s *scope) checkUnlocks() {
	observed := s.Observed.Get()
	for _, m := range observed.Misuses {
		s.misuse(&m)
	}
	for _, h := range observed.HandOffs {
		s.handOff(&h)
	}
}

func (s *scope) misuse(m *record.Misuse) {
	lock := m.Release.In(s.Path)
	how, earlier := howMisused(m)
	message := fmt.Sprintf("%s is released (%s) %s", lock, m.Release.Trace.Brief(), how)
	if m.Earlier != nil {
		message += fmt.Sprintf(" (%s)", m.Earlier.Brief())
	}
	s.report(directive.Unlock, s.anchor(nil, m.Release.Trace), evidence{
		summary: lock + " is released " + how, message: message, locks: []ident.Class{m.Release.Class},
		sides: []side{{earlier, m.Earlier}, {lock + " is released", m.Release.Trace}}, assumes: m.Assumes,
	})
}

func howMisused(m *record.Misuse) (how, earlier string) {
	switch {
	case m.Kind == record.WrongMode && m.Release.Mode == summary.Read:
		return "as a read lock, but is held for writing", "it is locked for writing"
	case m.Kind == record.WrongMode:
		return "as a write lock, but is held for reading", "it is locked for reading"
	case m.Kind == record.Twice:
		return "after it was released already", "it is released first"
	case m.Kind == record.Sometimes:
		return "on a path that has not locked it", "that path passes by"
	default:
		return "though nothing has locked it", ""
	}
}

// handOff reports a tracked lock that another goroutine releases, unless the
// tracker may have been told of that.
func (s *scope) handOff(h *record.HandOff) {
	use, _ := s.Use(h.Held.Class)
	if unnamed, _ := s.Use(ident.Class{}); use.Allowed || unnamed.Allowed || h.Held.Class.IsZero() {
		return
	}
	lock := h.Held.In(s.Path)
	const cure = "; call AllowHandoff on it, or the tracker may take a wait for it for a deadlock"
	s.report(directive.Unlock, s.anchor(nil, h.Release), evidence{
		summary: lock + " is released by another goroutine" + cure,
		message: fmt.Sprintf("%s (%s) is released by another goroutine (%s)%s", lock, h.Held.Trace.Ends(), h.Release.Ends(), cure),
		locks:   []ident.Class{h.Held.Class},
		sides:   []side{{lock + " is taken", h.Held.Trace}, {"another goroutine releases it", h.Release}},
		assumes: h.Assumes,
	})
}
