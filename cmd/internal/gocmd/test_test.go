package gocmd

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// stockCycle matches the report of the cycle in package stock.
const stockCycle = `^lockgraph: cycle: .*(s\.mu -> l\.mu -> s\.mu|l\.mu -> s\.mu -> l\.mu)$`

// This test is not parallel, so that it alone builds the patched library.
func TestCycleThroughDependency(t *testing.T) {
	inShop(t).with("LOCKGRAPH=order=0").lockgraph("test", "./stock", "./ordered").want(1,
		stockCycle, `takes l\.mu at \S*ledger\.go:14 `, `takes s\.mu at \S*stock\.go:29 `,
		`^FAIL\s+example.com/shop/stock`, `^ok\s+example.com/shop/ordered`,
		`!^PASS|DATA RACE`, `!sync/mutex\.go|debug/lockgraph`,
	).once("lockgraph: cycle")
}

func TestHazards(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "hazards.exe")
	inShop(t).lockgraph("test", "-c", "-vet=off", "-o", binary, "./hazards").want(0)
	const cycle = `^lockgraph: cycle: .*water -> fire`
	for _, c := range []struct {
		test, env string
		status    int
		want      []string
	}{
		{"Clean.*", "", 0, []string{`!lockgraph`}},
		{"Cycle", "", 1, []string{cycle, `while running TestCycle$`, `\.lockgraph-suppress: cycle( hazards/main_test.go:\d+){4}$`}},
		{"Cycle", "ENDING=exit", 1, []string{cycle}},
		{"Cycle", "ENDING=syscall", 1, []string{cycle}},
		{"Cycle", "ENDING=silence", 1, []string{cycle}},
		{"CleanBackOff", "ENDING=teardown", 1, []string{cycle}},
		{"CycleInBubble", "", 1, []string{cycle}},
		{"CycleOfLoggers", "", 1, []string{`^lockgraph: cycle: .*l\.outMu -> l\.outMu#2`}},
		{"Reread", "", 1, []string{`^lockgraph: reread: catalog `, `!sync/rwmutex\.go`}},
		{"Deadlock", "", 1, []string{`^lockgraph: deadlock: .*(from\.mu and to\.mu|to\.mu and from\.mu)`, `has lasted 3s`, `while running TestDeadlock`}},
		{"DeadlockInBubble", "LOCKGRAPH=deadlock=1s", 1, []string{`^lockgraph: deadlock: `, `has lasted 1s`}},
		{"BubbleAtTodaysDate|TestDeadlock", "LOCKGRAPH=deadlock=1s", 1, []string{`^lockgraph: deadlock: `}},
		{"DeadlockLeftBehind", "LOCKGRAPH=deadlock=1s", 1, []string{`^lockgraph: deadlock: .* write gate`}},
		{"OnceAgain", "LOCKGRAPH=deadlock=1ms", 1, []string{`^lockgraph: deadlock: .* waits for setup, `, `!at \S*sync/once\.go`}},
		{"OnceValueAgain", "LOCKGRAPH=deadlock=1ms", 1, []string{`^lockgraph: deadlock: `, `!at \S*sync/once`}},
		{"SlowHandOff", "LOCKGRAPH=deadlock=1m", 0, []string{`!lockgraph`}},
		{"DeadlockThenPanic", "LOCKGRAPH=deadlock=1m", 2, []string{`(?s)lockgraph: deadlock: .* write gate.*panic: out of patience`}},
		{"SlowHolder", "LOCKGRAPH=stall=10ms", 0, []string{`^lockgraph: stall: .* oven`}},
		{"CleanBackOff", "LOCKGRAPH=deadlock=soon", 0, []string{`ignoring "deadlock=soon"`}},
	} {
		t.Run(c.test+"/"+c.env, func(t *testing.T) {
			t.Parallel()
			inShop(t).with(c.env).run(binary, "-test.timeout=5m", "-test.run=^(Test"+c.test+")$").want(c.status, append(c.want, `!DATA RACE`)...)
		})
	}
	t.Run("data race", func(t *testing.T) {
		if !raceEnabled() {
			t.Skip("needs -race")
		}
		t.Parallel()
		inShop(t).run(binary, "-test.run=TestDataRace").want(1, `DATA RACE`, `faults_test\.go`, `!debug/lockgraph`)
	})
	t.Run("mapped memory", func(t *testing.T) {
		if runtime.GOOS == "windows" {
			t.Skip("needs mmap")
		}
		t.Parallel()
		inShop(t).run(binary, "-test.run=TestCycleInMappedMemory").want(1, `^lockgraph: cycle: .*parent\.mu`, `!fatal|panic`)
	})
	t.Run("benchmark", func(t *testing.T) {
		t.Parallel()
		inShop(t).run(binary, "-test.run=^$", "-test.bench=Cycle", "-test.benchtime=1x").want(1, cycle)
	})
	t.Run("fuzzing saves the input", func(t *testing.T) {
		t.Parallel()
		p := inShop(t)
		p.dir = t.TempDir()
		p.run(binary, "-test.run=^$", "-test.fuzz=Cycle", "-test.fuzztime=1000x", "-test.fuzzcachedir=cache").want(1, `Failing input written`)
		p.run(binary, "-test.run=FuzzCycle").want(1, cycle)
	})
	t.Run("saved graph", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		inShop(t).with("LOCKGRAPH=graphdir="+dir).run(binary, "-test.run=TestCleanStatementInTransaction|TestCleanBackOff").want(0)
		graphs := readGraphs(t, dir)
		if len(graphs) != 1 {
			t.Fatalf("got %d graphs", len(graphs))
		}
		if cycles, _ := graphs[0].Cycles(); len(cycles) > 0 || !hasEdge(graphs[0], "p.outer", "p.inner") {
			t.Errorf("want the test's own edge and none of the library's cycles, got %v in %v", cycles, graphs[0].Locks)
		}
	})
	t.Run("timeout", func(t *testing.T) {
		t.Parallel()
		inShop(t).run(binary, "-test.timeout=2s", "-test.run=TestStuckOnChannel").want(2,
			`(?s)the tests have timed out.*panic: test timed out.*holds queue, taken at \S*faults_test.go:\d+`)
	})
	t.Run("timeout with no lock", func(t *testing.T) {
		t.Parallel()
		inShop(t).run(binary, "-test.timeout=1s", "-test.run=TestStuckOnWaitGroup").want(2, `^lockgraph: stuck: .* for the WaitGroup`, `not started by lockgraph test`)
	})
}

func TestJSON(t *testing.T) {
	t.Parallel()
	got := inShop(t).lockgraph("test", "-json", "-count=2", "-tags", "lockgraph_off", "./stock", "-run", "Balanced").want(1)
	var output, last string
	for line := range strings.Lines(got.output) {
		var event struct{ Action, Package, Output string }
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Package != "example.com/shop/stock" {
			t.Fatalf("%q is no event of the package: %v", line, err)
		}
		output, last = output+event.Output, event.Action
	}
	if got.output = output; last != "fail" {
		t.Errorf("the last action is %q", last)
	}
	got.want(1, stockCycle).once("lockgraph: cycle")
}

func TestSuppressionsAndSettingsInvalidateCachedResults(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	p.lockgraph("test", "./ordered").want(0, `!cached`)
	p.lockgraph("test", "./ordered").want(0, `cached`)
	p.with("LOCKGRAPH=stall=7s").lockgraph("test", "./ordered").want(0, `!cached`)

	p.write(suppressName, "cycle ledger.(*Ledger).Audit # theirs\n")
	p.lockgraph("test", "-C", "stock").want(0, `!lockgraph`)
	p.lockgraph("test", "./stock").want(0)
	p.write(suppressName, "cycle ledger.(*Ledger).Close # theirs\n")
	p.lockgraph("test", "./stock").want(1, stockCycle)

	p.write("known.txt", "\ncycles *\n")
	p.with("LOCKGRAPH=suppress=known.txt").lockgraph("test", "./stock").want(2, `known.txt:2: "cycles" is no kind`)
	p.with("LOCKGRAPH=suppress=lost.txt").lockgraph("test", "./stock").want(2, `lost.txt`)
}

func TestGraphDirGetsOneFilePerProcess(t *testing.T) {
	t.Parallel()
	p := inCopy(t).with("LOCKGRAPH=graphdir=out/graphs")
	p.lockgraph("test", "./ordered").want(0)
	p.lockgraph("test", "./ordered").want(0)
	graphs := readGraphs(t, filepath.Join(p.dir, "out", "graphs"))
	if len(graphs) != 2 || !hasEdge(graphs[0], "s.mu", "l.mu") || !hasEdge(graphs[1], "s.mu", "l.mu") {
		t.Errorf("want two graphs with the edge from s.mu to l.mu, got %+v", graphs)
	}
}

func readGraphs(t *testing.T, dir string) []graph.Snapshot {
	t.Helper()
	var graphs []graph.Snapshot
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		s, err := graph.Read(strings.NewReader(string(data)))
		if err != nil {
			t.Fatal(err)
		}
		graphs = append(graphs, s)
	}
	return graphs
}

func hasEdge(s graph.Snapshot, from, to string) bool {
	locks := graph.Index(s.Locks)
	return slices.ContainsFunc(s.Edges, func(e graph.Edge) bool {
		return locks.Get(e.From).Spelling == from && locks.Get(e.To).Spelling == to
	})
}

func TestUsersOverlay(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	p.write("edits/faulty.txt", strings.NewReplacer("package stock", "package ordered", "s.mu", "s.door", "mu  ", "door  ").Replace(p.read("stock/stock.go")))
	p.write("edits/overlay.json", `{"Replace": {"ordered/ordered.go": "edits/faulty.txt"}}`)
	p.lockgraph("test", "./ordered", "-overlay", "edits/overlay.json").want(1, `^lockgraph: cycle: .*s\.door`)
	p.lockgraph("test", "-overlay=edits/faulty.txt", "./ordered").want(2, `reading the overlay .*faulty.txt`)
}

func TestUnrecognisedSyncIsRefused(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	env := strings.Split(p.run("go", "env", "GOROOT", "GOVERSION").want(0).output, "\n")
	if strings.Contains(env[0], "toolchain@") {
		t.Skip("the toolchain is in the module cache, where go allows no overlay")
	}
	p.write("future.txt", "package sync\n\ntype Mutex struct{ word uintptr }\n")
	p.write("overlay.json", fmt.Sprintf(`{"Replace": {%q: "future.txt"}}`, filepath.Join(env[0], "src", "sync", "mutex.go")))
	p.lockgraph("test", "-overlay=overlay.json", "./stock").want(2, `\Q`+env[1]+`\E has a sync/mutex.go that this lockgraph does not recognise`)
}

func TestVendorAndWorkspaceAreLeftAlone(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	p.run("go", "mod", "vendor").want(0)
	before := contents(p)
	p.lockgraph("test", "./stock").want(1, stockCycle, `vendor/example.com/ledger/ledger.go:14`)
	if after := contents(p); !maps.Equal(before, after) {
		t.Errorf("the module changed from %v to %v", before, after)
	}

	p.write("go.mod", "module example.com/shop\n\ngo 1.26\n")
	p.write("../go.work", "go 1.26\n\nuse (\n\t./shop\n\t./ledger\n)\n")
	p.with("GOWORK=").lockgraph("test", "./stock").want(1, stockCycle, `!vendor`)
	p.write("../"+suppressName, "* ledger/ledger.go\n")
	p.with("GOWORK=").lockgraph("test", "./stock").want(0)
}

func contents(p project) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(p.dir, func(path string, d os.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = p.read(strings.TrimPrefix(path, p.dir))
		}
		return err
	})
	if err != nil {
		p.Fatal(err)
	}
	return files
}

// A debugger's build inlines nothing, which leaves the hooks' own frames in a stack.
func TestWithoutInlining(t *testing.T) {
	t.Parallel()
	inShop(t).lockgraph("test", "-gcflags=debug/lockgraph/...=-N -l", "./stock").want(1, stockCycle, `!debug/lockgraph`)
}

func TestVetStillRuns(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	p.write("ordered/print.go", "package ordered\n\nimport \"fmt\"\n\nvar _ = fmt.Sprintf(\"%d\", \"text\")\n")
	p.lockgraph("test", "./ordered").want(1, `Sprintf format %d has arg`)
}

func TestCoverage(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	p.lockgraph("test", "-coverprofile=cover.out", "./stock").want(1, stockCycle, `coverage: 100.0%`)
	if profile := p.read("cover.out"); !strings.Contains(profile, "shop/stock/stock.go") {
		t.Errorf("the profile is %q", profile)
	}
	p.with("GOCOVERDIR="+t.TempDir()).lockgraph("run", "-cover", "./cmd/till").want(0, stockCycle)
}

// The program's own tracker is a copy of this one with a field added, standing for another release.
func TestOneGraphWithPackageLock(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	const module = "github.com/lockgraph/lockgraph"
	root := project{T: t, dir: "../../.."}
	if err := os.CopyFS(filepath.Join(p.dir, "../lockgraph/runtime"), os.DirFS("../../../runtime")); err != nil {
		t.Fatal(err)
	}
	p.write("../lockgraph/go.mod", root.read("go.mod"))
	p.write("../lockgraph/runtime/graph/report.go", strings.Replace(root.read("runtime/graph/report.go"),
		"type Report struct {", "type Report struct {\n\tNovelty [3]int", 1))
	p.write("go.sum", root.read("go.sum"))
	p.write("go.mod", p.read("go.mod")+"\nrequire "+module+" v0.0.0\n\nreplace "+module+" => ../lockgraph\n")
	p.write("stock/stock.go", strings.NewReplacer(`"sync"`, `"`+module+`/runtime/lock"`, "sync.Mutex", "lock.Mutex").Replace(p.read("stock/stock.go")))
	p.write("stock/look_test.go", `package stock

import "fmt"
import "testing"
import "`+module+`/runtime/lock"

func TestLook(*testing.T) {
	s := new(Shelf)
	s.Sell(1)
	fmt.Println("snapshot:", lock.Snapshot().Locks)
}`)
	p.lockgraph("test", "-mod=mod", "./stock", "./ordered").want(1, stockCycle, `^snapshot: .*l\.mu`, `^ok\s+example.com/shop/ordered`).once("lockgraph: cycle")
}

// CI names each further toolchain that it has let the go command download.
func TestOtherToolchains(t *testing.T) {
	toolchains := strings.Fields(os.Getenv("LOCKGRAPH_TEST_TOOLCHAINS"))
	if len(toolchains) == 0 {
		t.Skip("set LOCKGRAPH_TEST_TOOLCHAINS, to go1.27.3 for example")
	}
	for _, toolchain := range toolchains {
		p := inShop(t).with("GOTOOLCHAIN="+toolchain, "GOPROXY="+os.Getenv("GOPROXY"))
		p.lockgraph("test", "./stock", "./ordered").want(1, stockCycle, `^ok\s+example.com/shop/ordered`)
		p.lockgraph("test", "-vet=off", "-run=TestClean", "./hazards").want(0)
		p.lockgraph("test", "-vet=off", "-run=TestDeadlock$", "./hazards").want(1, `^lockgraph: deadlock: .*from\.mu`)
		p.with("LOCKGRAPH=deadlock=100ms").lockgraph("test", "-vet=off", "-run=LoadAfterStop", "./depot").want(1, `^lockgraph: stuck: .*no goroutine runs Belt\.run`, `the garbage collector`)
		// This binary cannot read all of a later Go's source, and so may know less.
		p.lockgraph("test", "-vet=off", "-run=OwnTimer", "./depot").want(1, `too slow\n +lockgraph: (stuck|stall): .* for b\.parcels`)
		p.with("LOCKGRAPH=http=127.0.0.1:0").lockgraph("run", "./cmd/till").want(0, stockCycle, `serves its page`)
	}
}
