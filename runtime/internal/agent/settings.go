package agent

import (
	"path/filepath"

	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
)

// configure applies the settings that are the agent's. The tracker has the rest.
func (a *Agent) configure(s settings.Settings) (err error) {
	a.patience, a.proveAfter, a.abrupt = s.Deadlock, s.Deadlock, s.Panic || s.Exit != 0
	a.stall, a.cycleWarns, a.leaks = s.Stall, s.CycleWarns, s.Leaks
	if s.GraphDir != "" {
		// The program may change its directory later.
		if a.graphs.dir, err = filepath.Abs(s.GraphDir); err != nil {
			return err
		}
	}
	if s.Suppress == "" {
		return nil
	}
	text, err := suppress.ReadFile(s.Suppress)
	if err != nil {
		return err
	}
	return a.suppress(text)
}

func (a *Agent) suppress(text string) error {
	rules, err := suppress.Parse(text)
	a.suppressions = append(a.suppressions, rules...)
	return err
}
