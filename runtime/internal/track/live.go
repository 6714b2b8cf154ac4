package track

import (
	"runtime"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A liveGoroutine is one entry of the runtime's dump of all stacks.
type liveGoroutine struct {
	sys.Header
	trace string
}

// liveGoroutines stops the world to list every goroutine, by number.
func liveGoroutines() map[int64]liveGoroutine {
	live := map[int64]liveGoroutine{}
	for entry := range strings.SplitSeq(allStacks(), "\n\n") {
		line, trace, _ := strings.Cut(entry, "\n")
		if h, ok := sys.ParseHeader(line); ok {
			live[h.ID] = liveGoroutine{h, trace}
		}
	}
	return live
}

func allStacks() string {
	for size := 2048 * (runtime.NumGoroutine() + 8); ; size *= 4 {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size {
			return string(buf[:n])
		}
	}
}

// stack reads the trace: a line for each call, then an indented one for its place.
func (g liveGoroutine) stack() graph.Stack {
	var stack graph.Stack
	var call string
	calls, _, _ := strings.Cut(g.trace, "created by ")
	for line := range strings.SplitSeq(calls, "\n") {
		place, isPlace := strings.CutPrefix(line, "\t")
		if !isPlace {
			call = line[:max(strings.LastIndexByte(line, '('), 0)]
			continue
		}
		place, _, _ = strings.Cut(place, " +0x")
		if colon := strings.LastIndexByte(place, ':'); colon >= 0 {
			n, _ := strconv.Atoi(place[colon+1:])
			stack = appendFrame(stack, graph.Frame{Func: call, File: place[:colon], Line: n})
		}
	}
	return stack
}
