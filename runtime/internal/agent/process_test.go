package agent

import (
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
)

// A process is an agent with a tracker, a runtime and a command, all of which the test plays.
type process struct {
	*Agent
	mu sync.Mutex
	scene
	output    strings.Builder
	lastWords string
	exitedAt  time.Time
	questions []consult.Question
	surveys   int
	proofs    int
	run       func()
}

// A scene is the state of goroutine 7, which runs TestPay.
type scene struct {
	since time.Time // when it began to wait, if it does
	// relocks says that it waits for its own mutex, and not for a channel.
	relocks, maybeHandedOff bool
	leaked, asleep          bool
	// startedBy makes it an ordinary goroutine of that test.
	startedBy string
	pause     Pause
	// answer stands for the command; without it, there is none.
	answer func(consult.Question) consult.Answer
}

func start(c Config, list string) *process {
	s := settings.Default()
	_ = s.Apply(list)
	p := new(process)
	c.Names, c.Lookout = bank, Lookout{
		Start: func(run func()) { p.run = run }, Glance: p.glance,
		Paused: func(string) Pause { return p.pause }, LastWords: func(text string) { p.lastWords = text },
	}
	p.Agent = newAgent(c, s, p, func(int) { p.do(func() { p.exitedAt = time.Now() }) })
	p.clock, p.consult = func() int64 { return time.Now().UnixNano() }, p.play
	p.Start(&seam.Tracker{
		Start:       func(bool, bool, seam.Agent) {},
		Flush:       func() {},
		Shape:       func() uint64 { return 0 },
		Snapshot:    func(bool) []byte { data, _ := p.state().MarshalJSON(); return data },
		ReportStuck: func() { p.do(func() { p.proofs++ }) },
		Survey: func(bool) []byte {
			p.do(func() { p.surveys++ })
			data, _ := p.state().MarshalJSON()
			return data
		},
	})
	return p
}

// watched runs a process in a bubble, with its lookout, in a scene that lasts for a time and then ends.
// It returns how long the process lived, or zero if it did not exit.
func watched(t *testing.T, c Config, list string, s scene, lasts time.Duration) (p *process, lived time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p = start(c, list)
		p.lookout.Rest = func(ns int64) {
			select {
			case <-time.After(time.Duration(ns)):
			case <-t.Context().Done():
				runtime.Goexit()
			}
		}
		go p.run()
		begin := p.enter(s)
		time.Sleep(lasts + time.Millisecond)
		p.do(func() { p.scene = scene{} })
		time.Sleep(time.Second)
		synctest.Wait()
		lived = max(p.exitedAt.Sub(begin), 0)
	})
	return p, lived
}

func (p *process) enter(s scene) time.Time {
	s.since = time.Now()
	p.do(func() { p.scene = s })
	for _, r := range p.state().Deadlocks() {
		p.report(r)
	}
	return s.since
}

func (p *process) do(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *process) current() (s scene) {
	p.do(func() { s = p.scene })
	return s
}

func (p *process) Write(text []byte) (n int, err error) {
	p.do(func() { n, err = p.output.Write(text) })
	return n, err
}

func (p *process) play(q consult.Question) (consult.Answer, error) {
	p.do(func() { p.questions = append(p.questions, q) })
	if answer := p.current().answer; answer != nil {
		return answer(q), nil
	}
	return consult.Answer{}, errors.New("no command")
}

func (p *process) glance(visit func(id, since int64, test bool)) {
	if s := p.current(); !s.since.IsZero() {
		visit(7, s.since.UnixNano(), s.startedBy == "")
	}
}

func (p *process) state() graph.Snapshot {
	s := p.current()
	if s.since.IsZero() {
		return graph.Snapshot{Survey: new(graph.Survey)}
	}
	g := graph.Goroutine{ID: 7, Wait: &graph.Wait{Lock: 1, Stack: at(3), For: time.Since(s.since)}}
	l := graph.Lock{ID: 1, Kind: graph.Signal, Name: "the receive", Open: !s.leaked}
	if s.relocks {
		g.Holds, l = []graph.Hold{{Lock: 1, Stack: at(2), MaybeHandedOff: s.maybeHandedOff}}, graph.Lock{ID: 1}
	}
	known := graph.Surveyed{ID: 7, Test: "TestPay", IsTest: s.startedBy == "", Since: s.since.UnixNano(), For: g.Wait.For, Leaked: s.leaked}
	if s.startedBy != "" {
		known.Test = s.startedBy
	}
	return graph.Snapshot{Locks: []graph.Lock{l}, Goroutines: []graph.Goroutine{g}, Survey: &graph.Survey{Goroutines: []graph.Surveyed{known}, Asleep: s.asleep}}
}

// report returns what the agent would pass on to the program's reporter.
func (p *process) report(r graph.Report) (text string) {
	data, _ := json.Marshal(r)
	var edited graph.Report
	if json.Unmarshal(p.review(data), &edited) != nil {
		return ""
	}
	return edited.String()
}

func (p *process) printedTimes(text string) int { return strings.Count(p.output.String(), text) }

// finds is a command that finds goroutine 7 to hang.
func finds(kind graph.Kind, edit func(*consult.Hang)) func(consult.Question) consult.Answer {
	return func(q consult.Question) consult.Answer {
		h := consult.Hang{Report: graph.Report{Kind: kind, Locks: q.Snapshot.Locks, Waiters: q.Snapshot.Goroutines}, Stopped: []graph.GoroutineID{7}}
		edit(&h)
		return consult.Answer{Hangs: []consult.Hang{h}}
	}
}

func certain(*consult.Hang)   {}
func likely(h *consult.Hang)  { h.Likely = true }
func ignored(h *consult.Hang) { h.Ignored = true }

func findsNothing(consult.Question) consult.Answer { return consult.Answer{} }
