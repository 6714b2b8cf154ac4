// Package dump reads goroutine dumps in the state in which people have them:
// inside logs, behind prefixes, wrapped in JSON, and cut off.
//
// The kept parsers do not serve here. gostackparse drops the arguments, which
// are what tells one lock from another, and both it and panicparse need every
// line clean and in sequence. Finding the lines of a dump among others is the
// same work as parsing them, so this package does both at once: it recognises
// each line by how it ends and takes whatever precedes that for a prefix.
package dump

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Dump is the goroutines of one process at one moment.
type Dump struct {
	// Line is where the dump starts in the input, counted from 1.
	Line       int
	Goroutines []*Goroutine
	// Asleep is set when the runtime declared that all goroutines are asleep.
	Asleep bool
	// Profile is set for pprof's debug=1 form, which has no ids, states or arguments.
	Profile bool

	declared int // how many goroutines a profile says it has
}

// A Goroutine is one stack, and in a profile all the goroutines that share it.
type Goroutine struct {
	ID     int64 // 0 when unknown
	Count  int
	State  string        // such as "chan receive"; empty when unknown
	Waited time.Duration // in whole minutes, at least
	// Stack starts at the innermost call. It is empty for a goroutine
	// that was running on another thread.
	Stack []Frame
	// Creator is the go statement, and Parent the goroutine that ran it, where known.
	Creator Frame
	Parent  int64
	// Headless is set when the dump starts in the middle of this goroutine.
	Headless bool

	endsInGap bool
	line      int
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

// Size returns the number of goroutines.
func (d *Dump) Size() int {
	n := 0
	for _, g := range d.Goroutines {
		n += g.Count
	}
	return n
}

// CutOff reports whether goroutines are evidently missing at the start or the end.
func (d *Dump) CutOff() bool {
	if d.Profile {
		return d.Size() != d.declared
	}
	hasMain := false
	for _, g := range d.Goroutines {
		hasMain = hasMain || g.ID == 1
	}
	last := d.Goroutines[len(d.Goroutines)-1]
	return !hasMain || d.Goroutines[0].Headless || last.ID != 1 && !last.reachesItsStart()
}

func (g *Goroutine) reachesItsStart() bool {
	return g.Creator.Func != "" || len(g.Stack) > 0 && g.Stack[len(g.Stack)-1].Func == "runtime.goexit"
}

// Elided reports whether frames are missing from the middle or the outer end of the stack.
func (g *Goroutine) Elided() bool {
	return g.endsInGap || slices.ContainsFunc(g.Stack, func(f Frame) bool { return f.AfterGap })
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
