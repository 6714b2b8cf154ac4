package page

import (
	"fmt"
	"strconv"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func waitVerb(l graph.Lock, w graph.Wait) string {
	switch {
	case w.GaveUp:
		return "keeps giving up on"
	case w.Mode == graph.Shared:
		return "waits to read"
	case l.Kind == graph.RWMutex:
		return "waits to write"
	}
	return "waits for"
}

func forReading(mode graph.Mode) string {
	if mode == graph.Shared {
		return "for reading"
	}
	return ""
}

// holdAside says in which mode a lock is held, and since when.
func holdAside(h graph.Hold, now time.Time) string {
	if h.AtLeast < time.Second {
		return forReading(h.Mode)
	}
	since := fmt.Sprintf("at least %s, since %s", h.AtLeast.Truncate(time.Second), now.Add(-h.AtLeast).Format(time.TimeOnly))
	if h.Mode == graph.Shared {
		return forReading(h.Mode) + ", " + since
	}
	return since
}

func kindOf(l graph.Lock) string {
	if l.Kind == graph.Pool {
		return fmt.Sprintf("%d of %d in use", l.InUse, l.Capacity)
	}
	return string(l.Kind)
}

func duration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return graph.Rounded(d).String()
}

func plural(n int) (ending string) {
	if n == 1 {
		return ""
	}
	return "s"
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
