package agent

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lockgraph/lockgraph/runtime/graph"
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
	if want := "from.mu\n    while running TestPay/card\n    while running TestPayAll\n"; !p.Failed(true) || !strings.Contains(p.output.String(), want) {
		t.Errorf("want %q in\n%s", want, &p.output)
	}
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
