// Package agent acts on the tracker's reports in a program built with the
// overlay. It names locks, drops known reports, fails tests and saves the graph.
// It knows the tracker only through package seam.
package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
	"github.com/lockgraph/lockgraph/runtime/internal/schedule"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/spell"
	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/internal/zeroed"
)

// A Config is what the lockgraph command builds into a binary.
type Config struct {
	// Test makes a deadlock, a cycle or a reread fail the process.
	Test bool
	// Suppressions is the text of a file that package suppress accepts.
	Suppressions string
	// GraphDir is where the graph is written, unless LOCKGRAPH says otherwise.
	GraphDir string
	// Names spells the locks of files that cannot be read where the binary runs.
	Names spell.Table
	// Runtime is for the tracker.
	Runtime seam.Runtime
	Lookout Lookout
	// Points is for a build that has scheduling points.
	Points schedule.Runtime
	// StdDirs lists the directories in GOROOT/src.
	StdDirs []string
}

// An Agent serves one process. Until [Agent.Start], its methods do nothing.
type Agent struct {
	test bool
	// fuzzing says that the process is one of a fuzz test's workers.
	fuzzing bool
	// stderr is the one that the process began with, whatever a test makes of os.Stderr.
	stderr  io.Writer
	exit    func(code int)
	running func() []string
	clock   func() int64

	tracker *seam.Tracker
	runtime seam.Runtime
	lookout Lookout
	// consult asks the lockgraph command, which has the source.
	consult      func(consult.Question) (consult.Answer, error)
	speller      speller
	std          stdlib
	suppressions suppress.List
	// patience is how long a deadlock may last before it fails a test; zero means for ever.
	patience time.Duration
	// proveAfter is how long a test waits before the first try at a proof.
	proveAfter time.Duration
	// provoked is nil but under lockgraph provoke.
	provoked *provocation
	// stall is how long a test waits before a hang that is only likely is printed.
	stall             time.Duration
	cycleWarns, leaks bool
	// abrupt says that the tracker itself ends the process at a deadlock's report.
	abrupt bool
	graphs graphWriter

	// The agent's mutexes are not sync's, which would show among the program's.
	mu sys.VisibleMutex
	// predictions holds the cycles and rereads that have not been judged, and condemned
	// says that an earlier one fails the tests.
	predictions []prediction
	condemned   bool
	// printed holds the hangs that have been printed, and not withdrawn.
	printed map[hangID]bool
	// guesses holds those of them that are only likely.
	guesses []guess
	// ringDue is when a deadlock that the tracker has reported will have lasted too long.
	ringDue int64
	// leads counts the tests whose failure has been looked into.
	leads atomic.Int32
	// aborting makes all but the first who would end the process wait for that.
	aborting sys.VisibleMutex
	aborted  bool
	// finished says that Exiting has done its work.
	finished atomic.Bool
}

// New returns the agent of this process.
func New(c Config) *Agent {
	a := newAgent(c, settings.FromEnv(), os.Stderr, os.Exit)
	a.consult = consult.FromEnv().Ask
	if err := a.followPlan(c.Points); err != nil {
		a.warn("cannot read the plan: %v", err)
	}
	a.fuzzing = slices.Contains(os.Args, "-test.fuzzworker")
	return a
}

func newAgent(c Config, s settings.Settings, stderr io.Writer, exit func(int)) *Agent {
	a := &Agent{test: c.Test, runtime: c.Runtime, lookout: c.Lookout, stderr: stderr, exit: exit, clock: sys.Now, printed: map[hangID]bool{}}
	a.speller.table, a.graphs.dir = c.Names, c.GraphDir
	a.std = stdlib{stdlibRoot(), c.StdDirs}
	a.running = func() []string { return nil }
	if err := a.suppress(c.Suppressions); err != nil {
		a.warn("%v", err)
	}
	if err := a.configure(s); err != nil {
		a.warn("ignoring a setting in LOCKGRAPH: %v", err)
	}
	return a
}

// Start puts t under package sync, with order learning on.
func (a *Agent) Start(t *seam.Tracker) {
	a.tracker = t
	t.Start(a.test || a.graphs.dir != "", a.test, seam.Agent{Review: a.review, Runtime: a.runtime, Spell: a.speller.at, Standard: a.std.has})
	a.startGraphs()
	a.lookout.Start(a.keepLookout)
	if seam.HasOldGuest {
		a.warn("this program's package lock is of an earlier release, so its locks are not watched together with sync's, and fail no test; upgrade it")
	}
}

// review is a [seam.Review]. It may run on a goroutine of the program's, which
// holds locks of its own and may be in a synctest bubble.
func (a *Agent) review(data []byte) []byte {
	var r graph.Report
	if json.Unmarshal(data, &r) != nil {
		return data
	}
	if a.suppressions.Matches(r) || zeroed.Explains(r.Edges, a.speller.at) {
		return nil
	}
	a.speller.nameReport(&r)
	if r.Withdrawn {
		r.Notes = append(r.Notes, "for a lock of package sync, add to .lockgraph-suppress: "+suppress.Rule(r))
	}
	if a.test {
		a.judge(r)
	}
	if a.fuzzing && len(r.Edges) > 0 && !r.Likely && a.judgePredictions() {
		// Nobody reads a worker's output or its last status. If it dies now, go
		// test saves the input, and running that again gives the report.
		a.exit(1)
	}
	a.graphs.reports.Add(1)
	if edited, err := json.Marshal(r); err == nil {
		data = edited
	}
	return data
}

// Exiting is called as the process exits with code, and returns the status to
// exit with. One exit may pass through it several times.
func (a *Agent) Exiting(code int) int {
	if a.tracker == nil || a.finished.Load() {
		return code
	}
	if code == 0 && a.Failed(false) {
		code = 1
	}
	a.Dying()
	a.tracker.Flush()
	a.saveGraph()
	a.finished.Store(true)
	return code
}

// Returning is called when main has returned.
func (a *Agent) Returning() { a.Exiting(0) }

// waits returns the tracker's wait-for graph.
func (a *Agent) waits() graph.Snapshot { return a.decode(a.tracker.Snapshot(false)) }

// survey returns the same with every kind of wait. It stops the world, and with prove runs a collection.
func (a *Agent) survey(prove bool) graph.Snapshot { return a.decode(a.tracker.Survey(prove)) }

func (a *Agent) decode(data []byte) (s graph.Snapshot) {
	if err := json.Unmarshal(data, &s); err != nil {
		a.warn("cannot read the tracker's snapshot: %v", err)
	}
	return s
}

func (a *Agent) warn(format string, args ...any) {
	fmt.Fprintf(a.stderr, "lockgraph: "+format+"\n", args...)
}
