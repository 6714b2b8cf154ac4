// Package advice answers the questions of a test binary from its source.
//
// The binary knows who holds each lock, and which waits the collector has proved
// endless. It does not know who should have signalled, which locks the code hands
// off, which orders it keeps apart, or what a //lockgraph:ignore covers.
package advice

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/hang"
	"github.com/lockgraph/lockgraph/cmd/internal/join"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// Answer takes what loading the package under test has given. Without source, it says what the question shows by itself.
func Answer(q overlay.Question, loaded *load.Program, lack error) (a overlay.Answer) {
	if loaded == nil {
		loaded = new(load.Program)
	} else {
		lack = loaded.Incomplete
	}
	program := stacks.NewProgram(loaded.Roots(), func(path string) string { return path })
	if q.Occasion == overlay.Predicted {
		a.Excuses = excuses(q.Predictions, loaded, program)
	} else if d, err := dump.OfSurvey(q.Snapshot); err != nil {
		lack = err
	} else {
		var mismatch error
		a, mismatch = explain(q, d, program)
		lack = errors.Join(lack, mismatch)
	}
	if lack != nil {
		a.Lack = strings.Join(strings.Fields(lack.Error()), " ")
	}
	return a
}

// explain also says which of the user's files could not be used, since a frame does not fit them.
func explain(q overlay.Question, d *dump.Dump, program *stacks.Program) (a overlay.Answer, mismatch error) {
	if d.Tests = q.Tests; q.Occasion == overlay.Overdue {
		d.Cause = dump.TimedOut
	}
	if q.GaveUp != nil {
		rewind(d, *q.GaveUp)
	}
	reading := program.Read(d.Goroutines)
	for _, m := range reading.Mismatches {
		if !m.Standard {
			mismatch = errors.Join(mismatch, fmt.Errorf("%s does not fit the frame of %s at line %d", m.File, m.Frame.Func, m.Frame.Line))
		}
	}
	for _, r := range hang.Explain(d, reading, nil).Snapshot.Reports {
		if r.Kind != graph.Stall {
			_, ignored := ignoreOf(r, program)
			a.Hangs = append(a.Hangs, overlay.Hang{Report: r, Stopped: r.Stuck, Ignored: ignored})
		} else if q.Occasion == overlay.Overdue {
			a.Leads = append(a.Leads, r)
		}
	}
	return a, mismatch
}

// rewind puts a test back in the select that it has given up on. What it has done since does not matter.
func rewind(d *dump.Dump, then graph.Goroutine) {
	for _, g := range d.Goroutines {
		if g.ID == int64(then.ID) {
			g.State, g.Stack = then.State, nil
			for _, f := range then.Stack {
				g.Stack = append(g.Stack, dump.Frame{Func: f.Func, File: f.File, Line: f.Line})
			}
		}
	}
	for i, g := range d.Snapshot.Survey.Goroutines {
		d.Snapshot.Survey.Goroutines[i].Timer = g.Timer || g.ID == then.ID
	}
}

func excuses(predictions []graph.Report, loaded *load.Program, program *stacks.Program) []string {
	files := map[string]bool{}
	for _, r := range predictions {
		for _, at := range framesOf(r) {
			if f := program.File(at.Func, at.File); f != nil && !f.Standard {
				files[f.Path] = true
			}
		}
	}
	var involved []*analyzer.Record
	for _, p := range loaded.Packages {
		if slices.ContainsFunc(p.GoFiles, func(file string) bool { return files[file] }) {
			involved = append(involved, p.Record)
		}
	}
	timing, all := join.NewTiming(involved, program), make([]string, len(predictions))
	for i, r := range predictions {
		if directive, ignored := ignoreOf(r, program); ignored {
			all[i] = fmt.Sprintf("the directive at %s ignores it", directive.Short())
		} else {
			all[i] = timing.KeptApart(r.Edges)
		}
	}
	return all
}

// checks lists, for each kind of report, the checks that can find the same fault.
var checks = map[graph.Kind][]analyzer.Check{
	graph.Cycle:    {analyzer.Cycle},
	graph.Reread:   {analyzer.Reread},
	graph.Deadlock: {analyzer.Cycle, analyzer.Relock, analyzer.Reread, analyzer.Blocked},
	graph.Stuck:    {analyzer.Stuck, analyzer.Blocked},
}

func ignoreOf(r graph.Report, program *stacks.Program) (directive graph.Frame, found bool) {
	for _, at := range framesOf(r) {
		if directive, found = program.Ignore(at, checks[r.Kind]...); found {
			break
		}
	}
	return directive, found
}

// framesOf returns the calls in which a report waits, or would.
func framesOf(r graph.Report) (frames []graph.Frame) {
	for _, e := range r.Edges {
		frames = append(frames, e.ToStack...)
	}
	for _, g := range r.Waiters {
		frames = append(frames, g.Wait.Stack...)
	}
	return frames
}
