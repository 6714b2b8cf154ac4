package stacks

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Goroutine is one stack, and in a profile all the goroutines that share it.
type Goroutine struct {
	ID     int64 // 0 when unknown
	Count  int
	State  string        // such as "chan receive"; empty when unknown
	Waited time.Duration // in whole minutes, at least
	// Leaked is the collector's proof that nothing can wake it.
	Leaked bool
	// Stack starts at the innermost call. It is empty for a goroutine
	// that was running on another thread.
	Stack []Frame
	// Creator is the go statement, and Parent the goroutine that ran it, where known.
	Creator Frame
	Parent  int64
	// Headless is set when its first lines are missing, and Tailless when its outer frames are.
	Headless, Tailless bool

	// Locked says that it is locked to its thread, as a call from C is.
	Locked bool
	// Line is where it starts in the text of its dump.
	Line int
}

// A Frame is one call in progress.
type Frame struct {
	Func string // as the runtime spells it: example.com/bank.(*Account).Pay
	File string
	Line int
	Args Args
	// AfterGap is set when the frames between this one and the one before it are missing.
	AfterGap bool
}

// Whole reports whether every frame of the goroutine is there.
func (g *Goroutine) Whole() bool {
	return len(g.Stack) > 0 && !g.Headless && !g.Tailless && !slices.ContainsFunc(g.Stack, func(f Frame) bool { return f.AfterGap })
}

// Running reports whether the goroutine is known to be running or ready to run.
func (g *Goroutine) Running() bool {
	return g.State == "running" || g.State == "runnable" || g.State == "preempted"
}

// Package returns the import path in the frame's function name.
func (f Frame) Package() string {
	pkg, _ := f.split()
	return strings.ReplaceAll(pkg, "%2e", ".")
}

// Name returns the frame's function name without its package: (*Account).Pay.
func (f Frame) Name() string {
	_, name := f.split()
	return name
}

func (f Frame) split() (pkg, name string) {
	last := strings.LastIndexByte(f.Func, '/') + 1
	dot := strings.IndexByte(f.Func[last:], '.')
	if dot < 0 {
		return "runtime", f.Func // only panic is printed bare
	}
	return f.Func[:last+dot], f.Func[last+dot+1:]
}

// Args is the text between a frame's parentheses: 0xc000012345, {0x4b2f60?, 0x3}.
type Args string

// An Arg is one argument. A scalar has one word; a string, slice, interface or
// struct is an aggregate of several.
type Arg struct {
	Aggregate bool
	// Words holds 0 for a value that is not printed, or is marked as unreliable with "?".
	Words []uint64
}

// List returns the arguments that are printed.
func (a Args) List() []Arg {
	var list []Arg
	depth := 0
	for item := range strings.SplitSeq(string(a), ",") {
		item = strings.TrimSpace(item)
		if depth == 0 {
			if item == "" || item == "..." {
				break
			}
			list = append(list, Arg{Aggregate: item[0] == '{'})
		}
		depth += strings.Count(item, "{") - strings.Count(item, "}")
		word, err := strconv.ParseUint(strings.Trim(item, "{}"), 0, 64)
		if err != nil {
			word = 0
		}
		list[len(list)-1].Words = append(list[len(list)-1].Words, word)
	}
	return list
}
