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

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/runtime/graph"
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
	// Snapshot is what the process itself knew, if the dump is that of its survey.
	Snapshot *graph.Snapshot
	// Tests names the tests that are in question, if not all goroutines are.
	Tests []string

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

// Asleep reports whether the runtime has found that nothing can run again.
func (d *Dump) Asleep() bool {
	return d.Cause == Asleep || d.Snapshot != nil && d.Snapshot.Survey.Asleep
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

type (
	// A Goroutine is one stack, and in a profile all the goroutines that share it.
	Goroutine = stacks.Goroutine
	// A Frame is one call in progress.
	Frame = stacks.Frame
)
