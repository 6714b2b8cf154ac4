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
func liveGoroutines() map[int64]liveGoroutine { return parseStacks(allStacks()) }

func parseStacks(dump string) map[int64]liveGoroutine {
	live := map[int64]liveGoroutine{}
	for entry := range strings.SplitSeq(dump, "\n\n") {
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

// origin returns the goroutine that started this one, and where.
func (g liveGoroutine) origin() (parent int64, at graph.Frame) {
	_, text, _ := strings.Cut(g.trace, "created by ")
	line, place, _ := strings.Cut(text, "\n\t")
	place, _, _ = strings.Cut(place, "\n")
	creator, number, _ := strings.Cut(line, " in goroutine ")
	parent, _ = strconv.ParseInt(number, 10, 64)
	return parent, frameAt(creator, place)
}

// stack reads the trace: a line for each call, then an indented one for its place.
func (g liveGoroutine) stack() graph.Stack {
	var stack graph.Stack
	var function string
	calls, _, _ := strings.Cut(g.trace, "created by ")
	for line := range strings.Lines(calls) {
		if place, isPlace := strings.CutPrefix(line, "\t"); isPlace {
			stack = appendFrame(stack, frameAt(function, strings.TrimSpace(place)))
		} else {
			function = line[:max(strings.LastIndexByte(line, '('), 0)]
		}
	}
	return stack
}

// frameAt reads a place like "/src/main.go:12 +0x1d".
func frameAt(function, place string) graph.Frame {
	place, _, _ = strings.Cut(place, " +0x")
	colon := strings.LastIndexByte(place, ':')
	line, _ := strconv.Atoi(place[colon+1:])
	return graph.Frame{Func: function, File: place[:max(colon, 0)], Line: line}
}
