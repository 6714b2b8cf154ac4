package lock_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

const programEnv = "LOCK_TEST_PROGRAM"

// programs run as the whole of a child process.
var programs = map[string]func(){
	"unlock":        func() { _ = panicOf(new(lock.Mutex).Unlock) },
	"write unlock":  func() { _ = panicOf(new(lock.RWMutex).Unlock) },
	"read unlock":   func() { _ = panicOf(new(lock.RWMutex).RUnlock) },
	"wrong unlock":  func() { var rw lock.RWMutex; rw.RLock(); rw.Unlock() },
	"wrong runlock": func() { var rw lock.RWMutex; rw.Lock(); rw.RUnlock() },
	"deadlock":      selfDeadlock,
	"cycle":         func() { defer func() { _ = recover() }(); inversion(); fmt.Println("survived") },
	"reporter": func() {
		lock.Configure(lock.ReportTo(func(r graph.Report) { fmt.Println("told of a", r.Kind) }))
		inversion()
	},
	"stuck reporter": func() {
		m := mutex("m")
		lock.Configure(lock.ReportTo(func(graph.Report) { m.Lock() }))
		cross(m, m, func() {})
	},
	"stall": func() {
		m := mutex("m")
		<-start(m.Lock)
		m.Lock()
	},
	"races":         plantRaces,
	"drop and exit": func() { peakAfter(func(n int) { inBatches(n, dropLocked) }) },
	"drop": func() {
		peakAfter(func(n int) {
			for range n {
				dropLocked()
			}
		})
	},
}

func selfDeadlock() {
	m := mutex("m")
	cross(m, m, func() {})
}

func inversion() {
	var a, b lock.Mutex
	nest(&a, &b)
	nest(&b, &a)
}

func TestMain(m *testing.M) {
	if name := os.Getenv(programEnv); name != "" {
		programs[name]()
		return
	}
	os.Exit(m.Run())
}

// run runs one of the programs, and returns its output and exit status.
func run(t *testing.T, program string, env ...string) (string, int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0])
	child.Env = append(append(os.Environ(), programEnv+"="+program, "GORACE=atexit_sleep_ms=0"), env...)
	out, err := child.CombinedOutput()
	if child.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), child.ProcessState.ExitCode()
}

func TestMisuseIsFatalAsInSync(t *testing.T) {
	for program, want := range map[string]string{
		"unlock":        "unlock of unlocked mutex",
		"write unlock":  "Unlock of unlocked RWMutex",
		"wrong unlock":  "Unlock of unlocked RWMutex",
		"read unlock":   "RUnlock of unlocked RWMutex",
		"wrong runlock": "RUnlock of unlocked RWMutex",
	} {
		if out, status := run(t, program); status != 2 || !strings.HasPrefix(out, "fatal error: sync: "+want+"\n") {
			t.Errorf("%s: status %d, output:\n%s", program, status, out)
		}
	}
}

func TestWholePrograms(t *testing.T) {
	needTracking(t)
	const (
		evidence = `.*\n(    .*\n)+`
		asleep   = `fatal error: all goroutines are asleep`
	)
	for _, test := range []struct {
		program, settings string
		status            int
		output            string
	}{
		{"deadlock", "", 2, `^lockgraph: deadlock: ` + evidence + asleep},
		{"deadlock", "order=1,exit=3", 3, `^lockgraph: deadlock: ` + evidence + `$`},
		{"stall", "stall=50ms,panic=1", 2, `^lockgraph: stall: ` + evidence + asleep},
		{"cycle", "", 0, `^survived\n$`},
		{"cycle", " order = 1 ,", 0, `^lockgraph: cycle: ` + evidence + `survived\n$`},
		{"cycle", "order=1,panic=1", 2, `^lockgraph: cycle: ` + evidence + `panic: lockgraph: stopping at a cycle report`},
		{"reporter", "order=1,exit=3", 3, `^told of a cycle\n$`},
		{"stuck reporter", "exit=3", 3, `^lockgraph: the reporter has not returned.*\nlockgraph: deadlock: ` + evidence + `$`},
		{"cycle", "stall=soon,order=1,odrer=1,grace=0,exit=300,panic", 0,
			`^lockgraph: ignoring "stall=soon" in LOCKGRAPH: want a duration.*\n(lockgraph: ignoring .*\n){4}lockgraph: cycle: ` + evidence + `survived\n$`},
	} {
		t.Run(test.program+" "+test.settings, func(t *testing.T) {
			if sys.Race && strings.HasSuffix(test.output, asleep) {
				t.Skip("the runtime does not notice that all are asleep under the race detector")
			}
			t.Parallel()
			out, status := run(t, test.program, "LOCKGRAPH="+test.settings)
			if status != test.status || !regexp.MustCompile(test.output).MatchString(out) {
				t.Errorf("want status %d and %s, got %d and:\n%s", test.status, test.output, status, out)
			}
		})
	}
}
