package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/spell"
)

var bank = spell.NewTable("bank.go", []byte(`package bank
func transfer() { from.mu.Lock()
	to.mu.Lock()
	each.Lock()
	from.mu.Lock(); to.mu.Lock() }`))

func at(line int) graph.Stack {
	return graph.Stack{{Func: "bank.transfer", File: "bank.go", Line: line}}
}

func cycle(held, taken int) graph.Report {
	return graph.Report{Kind: graph.Cycle, Locks: []graph.Lock{{ID: 1}, {ID: 2}}, Edges: []graph.Edge{
		{From: 1, To: 2, FromStack: at(held), ToStack: at(taken)},
		{From: 2, To: 1, FromStack: at(held), ToStack: at(taken)},
	}}
}

// A process is an agent with a tracker whose state the test sets.
type process struct {
	*Agent
	mu        sync.Mutex
	output    strings.Builder
	stuckFrom time.Time // when goroutine 7 began to wait for itself, if it does
	exitedAt  time.Time
}

func start(c Config, list string) *process {
	s := settings.Default()
	_ = s.Apply(list)
	p := new(process)
	c.Names = bank
	p.Agent = newAgent(c, s, p, func(int) { p.set(&p.exitedAt, time.Now()) })
	p.Start(&seam.Tracker{
		Start:    func(bool, bool, seam.Agent) {},
		Flush:    func() {},
		Shape:    func() uint64 { return 0 },
		Snapshot: func(bool) []byte { data, _ := p.state().MarshalJSON(); return data },
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) set(field *time.Time, t time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*field = t
}

func (p *process) state() graph.Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stuckFrom.IsZero() {
		return graph.Snapshot{}
	}
	return graph.Snapshot{Locks: []graph.Lock{{ID: 1}}, Goroutines: []graph.Goroutine{{
		ID: 7, Holds: []graph.Hold{{Lock: 1, Stack: at(2)}}, Wait: &graph.Wait{Lock: 1, Stack: at(3), For: time.Since(p.stuckFrom)},
	}}}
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

func (p *process) deadlock() {
	p.set(&p.stuckFrom, time.Now())
	p.report(p.state().Deadlocks()[0])
}

func TestNames(t *testing.T) {
	named := cycle(2, 3)
	named.Locks[1].Name = "from.mu"
	oneLine := cycle(5, 5)
	oneLine.Edges[1].FromStack, oneLine.Edges[1].ToStack = at(3), at(2)
	for want, r := range map[string]graph.Report{
		"holds from.mu, taken at bank.go:5":       oneLine,
		"from.mu -> to.mu -> from.mu":             cycle(2, 3),
		`to.mu is spelled "from.mu" at bank.go:2`: cycle(2, 3),
		"taken at bank.go:2":                      cycle(2, 3),
		"each -> each#2 -> each":                  cycle(4, 4),
		"lock#1 -> lock#2":                        cycle(9, 9),
		"to.mu -> from.mu -> to.mu":               named,
	} {
		if got := start(Config{}, "").report(r); !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}

func TestExitStatus(t *testing.T) {
	for name, c := range map[string]struct {
		config     Config
		report     graph.Report
		code, want int
	}{
		"a cycle fails a test":     {Config{Test: true}, cycle(2, 3), 0, 1},
		"a failure keeps its code": {Config{Test: true}, cycle(2, 3), 4, 4},
		"a stall only warns":       {Config{Test: true}, graph.Report{Kind: graph.Stall}, 0, 0},
		"a known cycle passes":     {Config{Test: true, Suppressions: "cycle bank.transfer"}, cycle(2, 3), 0, 0},
		"a program carries on":     {Config{}, cycle(2, 3), 0, 0},
	} {
		p := start(c.config, "")
		p.report(c.report)
		if got := p.Exiting(c.code); got != c.want {
			t.Errorf("%s: status %d, want %d", name, got, c.want)
		}
	}
}

func TestFailureNamesTheInnermostTests(t *testing.T) {
	p := start(Config{Test: true}, "")
	p.SetRunningTests(func() []string { return []string{"TestPay (2s)", "TestPay/card (1s)", "TestPayAll (0s)"} })
	p.report(cycle(2, 3))
	if want := "from.mu\n    while running TestPay/card\n    while running TestPayAll\n"; !p.Failed() || !strings.Contains(p.output.String(), want) {
		t.Errorf("want %q in\n%s", want, &p.output)
	}
}

func TestOnlyADeadlockThatLastsFails(t *testing.T) {
	for name, c := range map[string]struct {
		config         Config
		settings       string
		lasts, failsAt time.Duration
		printed        int
	}{
		"by default":   {Config{Test: true}, "", time.Minute, 3 * time.Second, 1},
		"as set":       {Config{Test: true}, "stall=1s, deadlock=10s", time.Minute, 10 * time.Second, 1},
		"a hand-off":   {Config{Test: true}, "", 2 * time.Second, 0, 0},
		"switched off": {Config{Test: true}, "deadlock=0", time.Minute, 0, 1},
		"with panic":   {Config{Test: true}, "panic=1", time.Second, 0, 1},
		"suppressed":   {Config{Test: true, Suppressions: "deadlock bank.go"}, "", time.Minute, 0, 0},
		"in a program": {Config{}, "", time.Minute, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, begin := start(c.config, c.settings), time.Now()
				p.deadlock()
				time.Sleep(c.lasts)
				p.set(&p.stuckFrom, time.Time{})
				time.Sleep(time.Hour)
				synctest.Wait()
				if got := max(p.exitedAt.Sub(begin), 0); got != c.failsAt {
					t.Errorf("failed after %v, want %v", got, c.failsAt)
				}
				if n := strings.Count(p.output.String(), "lockgraph: deadlock:"); n != c.printed {
					t.Errorf("the report was printed %d times, want %d", n, c.printed)
				}
			})
		})
	}
}

func TestFailedWaitsForADeadlockNotYetReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{Test: true}, "")
		p.set(&p.stuckFrom, time.Now())
		p.Failed()
		if p.exitedAt.IsZero() || !strings.Contains(p.output.String(), "lockgraph: deadlock: goroutine 7 waits for from.mu") {
			t.Errorf("exited at %v, having printed:\n%s", p.exitedAt, &p.output)
		}
	})
}

func TestAnEarlyExitTellsOfADeadlockKeptBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{Test: true}, "")
		p.deadlock()
		time.Sleep(time.Second)
		if code := p.Exiting(5); code != 5 || !strings.Contains(p.output.String(), "lockgraph: deadlock: goroutine 7") {
			t.Errorf("status %d, having printed:\n%s", code, &p.output)
		}
	})
}

func TestUnwritableGraphDirIsNamedOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{GraphDir: file}, "")
		p.Returning()
		if code := p.Exiting(0); code != 0 || strings.Count(p.output.String(), "cannot write the graph") != 1 {
			t.Errorf("status %d, having printed:\n%s", code, &p.output)
		}
	})
}

func TestTimeoutWithoutALockWaitIsNoAllClear(t *testing.T) {
	p := start(Config{Test: true}, "")
	p.TimedOut()
	if got := p.output.String(); !strings.Contains(got, "something that is not watched") || strings.Contains(got, string(graph.Quiet)) {
		t.Errorf("it printed:\n%s", got)
	}
}

// BenchmarkLongRing reviews a deadlock whose locks are all spelled alike.
func BenchmarkLongRing(b *testing.B) {
	for _, n := range []int{500, 5000} {
		var s graph.Snapshot
		for i := range graph.LockID(n) {
			s.Goroutines = append(s.Goroutines, graph.Goroutine{
				ID: graph.GoroutineID(i + 1), Holds: []graph.Hold{{Lock: i, Stack: at(4)}}, Wait: &graph.Wait{Lock: (i + 1) % graph.LockID(n), Stack: at(4)},
			})
		}
		p, ring := start(Config{}, ""), s.Deadlocks()[0]
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				p.report(ring)
			}
		})
	}
}
