// Package dump reads goroutine dumps in the state in which people have them:
// inside logs, behind prefixes, wrapped in JSON, and cut off.
//
// It knows no log format. A dump's own lines have a strict grammar, and that is
// the only judge. Of
//
//	[pod/a] {"at":"10:00:07","msg":"main.pay(0xc000012345)"}
//
// the scanner keeps the call, because a quoted string or the line's end reads as
// one, and remembers the rest as its wrapper. Other lines are dropped as they
// stream by. The kept lines are then assembled into goroutines and dumps. Where
// that leaves flaws, they are also tried backwards, and sorted by each word of
// their wrappers; the reading with the fewest flaws wins. What flaws remain are
// part of the result, so that nobody takes a damaged dump for a whole one.
//
// The kept parsers do not serve here. gostackparse drops the arguments, which
// tell one lock from another, and both it and panicparse need clean lines.
package dump

import (
	"fmt"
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
	// Traces are the stacks of single goroutines that the process logged before, as for a recovered panic.
	Traces []*Goroutine
	Cause  Cause
	// Profile is set for pprof's grouped forms, which have no ids, states or arguments.
	Profile bool
	// Flaws lists what is visibly missing or damaged, with the first place of each kind.
	Flaws []Flaw

	declared int  // how many goroutines a profile says it has
	verbose  bool // its headers have the addresses that only a crash prints
	closed   bool // the registers that end a signal's dump have come
	damage   int  // how many flaws there are, repeats included
	end      int  // its last line
}

// A Cause is why a dump was printed.
type Cause int

// The causes.
const (
	Asked    Cause = iota // by runtime.Stack or pprof, or unknown
	Panicked              // or any other fatal error
	Signalled
	TimedOut // go test gave up
	Asleep   // the runtime found all goroutines asleep
	LeakScan // the goroutineleak profile, which lists only the leaked
)

// A Flaw is a sign that a dump is not whole.
type Flaw struct {
	Kind FlawKind
	Line int
}

// A FlawKind says what is wrong with a dump.
type FlawKind int

// The kinds of flaw.
const (
	NoStart FlawKind = iota
	NoEnd
	Mangled
	Miscounted
	Lone
	Shortened
)

// String gives the cause, and what to try.
func (f Flaw) String() string {
	return fmt.Sprintf([...]string{
		NoStart:    "the dump's start is cut off, at line %d: get the log from further back",
		NoEnd:      "the dump's end is cut off, at line %d: get the rest of the log, or raise its limit on size or rate",
		Mangled:    "lines of the dump are missing, cut short or mangled, first near line %d: save it without a pager, filter or limit on width",
		Miscounted: "the profile at line %d is cut off, as its stacks do not add up to its total: fetch it again",
		Lone:       "the trace at line %d shows one goroutine only: set GOTRACEBACK=all, or send SIGQUIT",
		Shortened:  "Go left frames out of the deep stack at line %d, and they may hold locks: debug=2 keeps the 50 at each end, and GODEBUG=profstackdepth=1024 deepens a profile",
	}[f.Kind], f.Line)
}

func (d *Dump) flag(kind FlawKind, line int) {
	d.damage++
	if !d.Has(kind) {
		d.Flaws = append(d.Flaws, Flaw{kind, line})
	}
}

// Has reports whether the dump has a flaw of that kind.
func (d *Dump) Has(kind FlawKind) bool {
	return slices.ContainsFunc(d.Flaws, func(f Flaw) bool { return f.Kind == kind })
}

// Partial reports whether whole goroutines may be missing.
func (d *Dump) Partial() bool {
	return d.Cause == LeakScan || slices.ContainsFunc(d.Flaws, func(f Flaw) bool { return f.Kind != Shortened })
}

// Size returns the number of goroutines.
func (d *Dump) Size() int {
	n := 0
	for _, g := range d.Goroutines {
		n += g.Count
	}
	return n
}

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

	line   int
	locked bool // to its thread, as a call from C is, which no go statement started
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
