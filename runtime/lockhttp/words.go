package lockhttp

import (
	"fmt"
	"strconv"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func waitVerb(l graph.Lock, mode graph.Mode) string {
	switch {
	case mode == graph.Shared:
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

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
