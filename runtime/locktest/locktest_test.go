package locktest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
	"github.com/lockgraph/lockgraph/runtime/locktest"
)

// The subjects are tests that are meant to fail, so each runs in a child process.
const subjectEnv = "LOCKTEST_SUBJECT"

func TestMain(m *testing.M) {
	if strings.HasPrefix(os.Getenv(subjectEnv), "main") {
		os.Exit(locktest.Main(m))
	}
	os.Exit(m.Run())
}

func nest(outer, inner *lock.Mutex) {
	outer.Lock()
	defer outer.Unlock()
	inner.Lock()
	defer inner.Unlock()
}

func TestSubject(t *testing.T) {
	var a, b lock.Mutex
	switch os.Getenv(subjectEnv) {
	case "":
		t.Skip("runs only in a child process")
	case "clean":
		locktest.Check(t)
		nest(&a, &b)
	case "cycle":
		locktest.Check(t)
		nest(&a, &b)
		nest(&b, &a)
	case "after":
		t.Run("checked", func(t *testing.T) { locktest.Check(t) })
		nest(&a, &b)
		nest(&b, &a)
	case "deadlock":
		locktest.Check(t)
		nest(&a, &a)
	case "stall":
		locktest.Check(t)
		stall(&a)
	case "main cycle":
		nest(&a, &b)
		nest(&b, &a)
	case "main stall":
		stall(&a)
	}
}

func stall(m *lock.Mutex) {
	m.AllowHandoff()
	defer lock.Configure(lock.StallAfter(time.Millisecond))()
	m.Lock()
	go func() {
		for lock.Snapshot().Totals.Stalls == 0 {
			time.Sleep(time.Millisecond)
		}
		m.Unlock()
	}()
	m.Lock()
}

func TestVerdicts(t *testing.T) {
	if !track.Enabled {
		t.Skip("tracking is compiled out")
	}
	for _, test := range []struct {
		subject, count string
		fails          bool
		says           string
		times          int
	}{
		{"clean", "1", false, "lockgraph:", 0},
		{"after", "1", false, "lockgraph:", 0},
		{"cycle", "2", true, "--- FAIL: TestSubject", 2},
		{"deadlock", "1", true, "panic: locktest: still deadlocked", 1},
		{"stall", "1", false, ": lockgraph: stall:", 1},
		{"main cycle", "1", true, "FAIL: locktest: cycle:", 1},
		{"main stall", "1", false, "FAIL", 0},
	} {
		t.Run(test.subject, func(t *testing.T) {
			t.Parallel()
			child := exec.Command(os.Args[0], "-test.run=^TestSubject$", "-test.v", "-test.timeout=1m", "-test.count="+test.count)
			child.Env = append(os.Environ(), subjectEnv+"="+test.subject, "LOCKGRAPH=")
			out, err := child.CombinedOutput()
			if (err != nil) != test.fails || strings.Count(string(out), test.says) != test.times {
				t.Errorf("want failure %t and %q %d times, got %v and:\n%s", test.fails, test.says, test.times, err, out)
			}
		})
	}
}

func TestCheckPassesOrderlyCode(t *testing.T) {
	locktest.Check(t)
	var a, b lock.Mutex
	lock.InOrder(&a, &b)()
	lock.InOrder(&b, &a)()
	if got := len(lock.Snapshot().Edges); track.Enabled && got < 2 {
		t.Errorf("learned %d edges, want 2", got)
	}
}
