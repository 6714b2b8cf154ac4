package agent

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
)

// defaultPatience outlasts most hand-offs, which unmodified code cannot declare
// and which look like a deadlock until the first of them ends.
const defaultPatience = 3 * time.Second

// configure applies our keys of LOCKGRAPH. The tracker has the rest.
func (a *Agent) configure(settings string) {
	for setting := range strings.SplitSeq(settings, ",") {
		key, value, _ := strings.Cut(setting, "=")
		if err := a.set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			a.warn("ignoring %q in LOCKGRAPH: %v", setting, err)
		}
	}
}

func (a *Agent) set(key, value string) (err error) {
	switch {
	case key == "deadlock":
		d, err := time.ParseDuration(value)
		if err != nil || d < 0 {
			return errors.New("want a duration such as 3s, or 0 for never")
		}
		a.patience = d
	case key == "panic" || key == "exit":
		a.abrupt = a.abrupt || value != "0"
	case key == "graphdir" && value != "":
		// The program may change its directory later.
		a.graphs.dir, err = filepath.Abs(value)
	case key == "suppress" && value != "":
		text, err := suppress.ReadFile(value)
		if err != nil {
			return err
		}
		return a.suppress(text)
	}
	return err
}

func (a *Agent) suppress(text string) error {
	rules, err := suppress.Parse(text)
	a.suppressions = append(a.suppressions, rules...)
	return err
}
