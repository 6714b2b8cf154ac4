package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/hang"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A verdict is what explain concludes. A later one outweighs an earlier.
type verdict int

const (
	noHang verdict = iota
	cannotTell
	hangs
)

// String implements fmt.Stringer.
func (v verdict) String() string {
	return [...]string{"no hang found", "cannot tell", "it hangs"}[v]
}

// An answer is a verdict with its evidence.
type answer struct {
	verdict  verdict
	snapshot graph.Snapshot
}

// A source is the program's packages, and why some or all of them are missing.
type source struct {
	*stacks.Program
	lack error
}

// maxListed bounds the files, packages and dumps that notes name.
const maxListed = 5

// judgeAll judges every dump, and returns the answer for the last of the worst.
func judgeAll(dumps []*dump.Dump, source source, live bool) answer {
	var worst answer
	var shown int
	var numbers [hangs + 1][]string
	for i, d := range dumps {
		a := judge(d, source, neighboursOf(dumps, i, live))
		if numbers[a.verdict] = append(numbers[a.verdict], fmt.Sprint(i+1)); a.verdict >= worst.verdict {
			worst, shown = a, i
		}
	}
	if len(dumps) == 1 || live && len(numbers[worst.verdict]) == len(dumps) { // The user gave one address.
		return worst
	}
	var tally []string
	for v, those := range slices.Backward(numbers[:]) {
		if len(those) > 0 {
			tally = append(tally, fmt.Sprintf("%s in number %s", verdict(v), list(those)))
		}
	}
	note := fmt.Sprintf("The input holds %d dumps: %s. This is number %d, from line %d; -dump=N shows another.", len(dumps), strings.Join(tally, "; "), shown+1, dumps[shown].Line)
	worst.snapshot.Notes = slices.Insert(worst.snapshot.Notes, 0, note)
	return worst
}

// judge explains one dump. Its notes say what was not seen, and end in the verdict.
func judge(d *dump.Dump, source source, n neighbours) answer {
	r := source.Read(d.Goroutines)
	e := hang.Explain(d, r, n.still)
	if n.overrules(e) {
		return answer{snapshot: graph.Snapshot{Notes: []string{"Its waiters have moved on by the next dump."}}}
	}
	a := answer{snapshot: e.Snapshot}
	doubts := slices.Concat(dumpDoubts(d), sourceDoubts(r, source.lack), waitDoubts(d, e))
	if e.Hangs {
		a.verdict = hangs
	} else if len(doubts) > 0 {
		a.verdict = cannotTell
	}
	notes := remarks(d, r)
	if a.verdict == cannotTell {
		notes = append(listWaits(e), notes...)
	}
	for _, doubt := range doubts {
		notes = append(notes, strings.ToUpper(doubt[:1])+doubt[1:]+".")
	}
	a.snapshot.Notes = slices.Concat(a.snapshot.Notes, notes, []string{closing(d, e.Census, a.verdict)})
	return a
}

func dumpDoubts(d *dump.Dump) (doubts []string) {
	for _, f := range d.Flaws {
		doubts = append(doubts, f.String())
	}
	if d.Cause == dump.LeakScan {
		doubts = append(doubts, "a leak profile lists only what the collector can prove: take a goroutine profile with debug=2 too")
	}
	return doubts
}

func sourceDoubts(r *stacks.Reading, lack error) (doubts []string) {
	if lack != nil {
		doubts = append(doubts, "source could not be read: "+strings.TrimSuffix(strings.Join(strings.Fields(lack.Error()), " "), ".")+". Run explain in the program's module, and name packages that compile")
	}
	for _, m := range r.Mismatches {
		if !m.Standard && len(doubts) < maxListed {
			doubts = append(doubts, fmt.Sprintf("the source does not match the dump: %s has no such call in %s at line %d, and was not used. Check out the revision that the program was built from", m.File, m.Frame.Name(), m.Frame.Line))
		}
	}
	if len(r.Unlocated) > 0 && lack == nil {
		doubts = append(doubts, "no source was found for frames of "+list(r.Unlocated)+": name those packages, at the program's revision, with -tags and GOOS as for the build")
	}
	return doubts
}

func waitDoubts(d *dump.Dump, e hang.Explanation) (doubts []string) {
	if e.Hangs {
		return nil
	}
	if e.Census.Unheld > 0 {
		doubts = append(doubts, "the holder is unknown for "+count(e.Census.Unheld, "goroutine")+" waiting for a lock: take a second dump, to see whether that lasts")
	}
	if e.Census.Unsettled > 0 {
		doubts = append(doubts, "nobody is left to wake "+count(e.Census.Unsettled, "goroutine")+", unless that has just happened, which a profile does not show: take a dump with debug=2")
	}
	if e.Census.Overdue > 0 {
		doubts = append(doubts, "there are waits of minutes, by "+count(e.Census.Overdue, "goroutine")+", for somebody who can still move: look at what that one is doing")
	}
	if d.Cause == dump.TimedOut {
		doubts = append(doubts, "the test timed out, and it cannot be proved that it hangs: follow the chain above, or try a longer -timeout")
	}
	return doubts
}

// remarks returns what weakens the evidence without barring a verdict.
func remarks(d *dump.Dump, r *stacks.Reading) (notes []string) {
	if d.Profile {
		notes = append(notes, "A profile has no addresses or goroutine ids; debug=2 tells more.")
	}
	unseen := 0
	for _, g := range r.Goroutines {
		if len(g.Stack) == 0 && g.Running() {
			unseen++
		}
	}
	if unseen > 0 {
		notes = append(notes, fmt.Sprintf("The dump has no stack for %s that ran on another thread, and may hold any lock.", count(unseen, "goroutine")))
	}
	if n := len(d.Traces); n > 0 {
		notes = append(notes, fmt.Sprintf("Before the dump, the log has the trace of %s, which is no part of it.", count(n, "goroutine")))
	}
	var standard []string
	for _, m := range r.Mismatches {
		if m.Standard {
			standard = append(standard, m.Frame.Package())
		}
	}
	if len(standard) > 0 {
		notes = append(notes, "The program was built by another Go release, so the locks and waits inside "+list(slices.Compact(standard))+" were not examined.")
	}
	return notes
}

// listWaits groups the waits that no report has.
func listWaits(e hang.Explanation) (notes []string) {
	slices.SortStableFunc(e.Waits, func(a, b graph.Goroutine) int { return b.More - a.More })
	for i, g := range e.Waits {
		switch i {
		case 0:
			notes = append(notes, "Other waits, which may or may not end:")
		case 2 * maxListed:
			return append(notes, fmt.Sprintf("    and %s elsewhere", count(graph.Count(e.Waits[i:]), "goroutine")))
		}
		notes = append(notes, fmt.Sprintf("    %s [%s] at %s in %s", g, g.State, g.Stack.Site(), g.Stack.Site().ShortFunc()))
	}
	return notes
}

func closing(d *dump.Dump, c hang.Census, v verdict) string {
	var parts []string
	for i, n := range []int{c.Stuck, c.Waiting, c.Idle, c.Busy} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, []string{" stuck", " waiting", " idle", " running, asleep or in I/O"}[i]))
		}
	}
	line := fmt.Sprintf("%s (%s): %s", count(d.Size(), "goroutine"), strings.Join(parts, "; "), v)
	if v == noHang {
		return line + ". By the source, each wait for a lock, channel, WaitGroup, Cond or pool is idle or has somebody who can end it."
	}
	return line + "."
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func list(names []string) string {
	if more := len(names) - maxListed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), more)
	}
	return strings.Join(names, ", ")
}
