package sys

import (
	"runtime"
	"strconv"
	"strings"
	"time"
)

// One moment on both clocks.
var startTime, startNow = time.Now(), Now()

// InBubble reports whether the caller is in a synctest bubble. Only there does
// package time leave the monotonic reading out, whatever the date.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the reading
}

// Time returns the real time of day, also in a synctest bubble.
//
//go:norace
func Time() time.Time {
	if InBubble() {
		return startTime.Add(time.Duration(Now() - startNow))
	}
	return time.Now()
}

// OutsideBubble has f called soon, on a goroutine that is in no bubble.
//
// Whatever a goroutine in a bubble starts stays in it, timers included. Only
// cleanups run outside, so from there this costs a garbage collection.
func OutsideBubble(f func()) {
	AfterGC(f)
	runtime.GC()
}

// AfterGC has f called after the next garbage collection. It must not block.
//
//go:noinline
func AfterGC(f func()) {
	// A pointer type keeps it from sharing a block with other small objects.
	runtime.AddCleanup(new(*byte), func(f func()) { f() }, f)
}

// A Header is the line that starts a goroutine's stack trace.
type Header struct {
	ID int64
	// State is in the runtime's words: "running", "chan send".
	State string
	// Bubble numbers its synctest bubble; zero is none.
	Bubble int64
}

// ParseHeader reads a line like "goroutine 7 [sleep, synctest bubble 1]:".
func ParseHeader(line string) (h Header, ok bool) {
	line, ok = strings.CutPrefix(line, "goroutine ")
	h.ID = leadingNumber(line)
	_, line, _ = strings.Cut(line, "[")
	h.State = line[:max(strings.IndexAny(line, ",]"), 0)]
	_, line, _ = strings.Cut(line, "synctest bubble ")
	h.Bubble = leadingNumber(line)
	return h, ok && h.ID != 0
}

func leadingNumber(s string) int64 {
	n, _ := strconv.ParseInt(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))], 10, 64)
	return n
}

// OwnHeader returns the calling goroutine's header. It takes microseconds.
func OwnHeader() Header {
	var buf [128]byte
	line, _, _ := strings.Cut(string(buf[:runtime.Stack(buf[:], false)]), "\n")
	h, _ := ParseHeader(line)
	return h
}
