package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/hang"
	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxListed bounds the files and packages that notes name.
const maxListed = 5

// notes returns what the reader must know about the evidence, and last the verdict.
func notes(r *infer.Reading, e hang.Explanation, choice string, lack error) []string {
	all := slices.Concat([]string{choice}, dumpNotes(r), sourceNotes(r, lack), []string{verdict(r, e, lack)})
	return slices.DeleteFunc(all, func(note string) bool { return note == "" })
}

func dumpNotes(r *infer.Reading) []string {
	var notes []string
	if r.Dump.CutOff() {
		notes = append(notes, "The dump is cut off, so goroutines are missing from it.")
	}
	if r.Dump.Profile {
		notes = append(notes, "A debug=1 profile has no addresses or goroutine ids; debug=2 tells more.")
	}
	elided, unseen := 0, 0
	for _, g := range r.Goroutines {
		if g.Elided() {
			elided += g.Count
		} else if len(g.Stack) == 0 && g.Running() {
			unseen++
		}
	}
	if elided > 0 {
		notes = append(notes, fmt.Sprintf("Frames are elided in %s; locks taken in those frames are not seen.", count(elided, "goroutine")))
	}
	if unseen > 0 {
		notes = append(notes, fmt.Sprintf("The dump has no stack for %s that ran on another thread, and may hold any lock.", count(unseen, "goroutine")))
	}
	return notes
}

func sourceNotes(r *infer.Reading, lack error) []string {
	if lack != nil {
		cause := strings.Join(strings.Fields(lack.Error()), " ")
		return []string{"No source was read: " + cause, "To learn who holds these locks, run explain in the program's module."}
	}
	var notes, standard []string
	for _, m := range r.Mismatches {
		if m.Standard {
			standard = append(standard, m.Frame.Package())
		} else if len(notes) < maxListed {
			notes = append(notes, fmt.Sprintf("The source does not match the dump: %s has no such call in %s at line %d. That file was not used.", m.File, m.Frame.Name(), m.Frame.Line))
		}
	}
	if len(notes) > 0 {
		notes = append(notes, "Check out the revision that the program was built from.")
	}
	if len(standard) > 0 {
		notes = append(notes, "The program was built by another Go release, so locks held inside "+list(slices.Compact(standard))+" are not seen.")
	}
	if len(r.Unlocated) > 0 {
		notes = append(notes, "No source was found for frames of "+list(r.Unlocated)+", so locks held there are not seen. Name the packages, with -tags and GOOS as for the build.")
	}
	return notes
}

func verdict(r *infer.Reading, e hang.Explanation, lack error) string {
	waiting := 0
	for _, g := range r.Goroutines {
		if g.Wait != nil {
			waiting += g.Count
		}
	}
	size := fmt.Sprintf("%s, %d waiting for a lock", count(r.Dump.Size(), "goroutine"), waiting)
	switch {
	case e.Verdict == hang.Hangs && e.Snapshot.Reports[0].Kind == graph.Deadlock:
		return size + "."
	case e.Verdict == hang.Hangs:
		return size + ": a lock seems to have been leaked."
	case waiting > 0 && (e.Verdict == hang.Undecided || lack != nil):
		return size + ": cannot tell whether they are stuck."
	}
	return size + ": no deadlock found."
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
