package lock_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

func TestReporterMayTakeTheReportedLocks(t *testing.T) {
	in := learn(t)
	a, b := mutex("a"), mutex("b")
	defer lock.Configure(lock.ReportTo(func(r graph.Report) {
		nest(a)
		nest(b)
		lock.Snapshot()
		in.reports <- r
	}))()
	nest(a, b)
	nest(b, a)
	in.next(graph.Cycle)
}

func TestReporterMayEndItsGoroutine(t *testing.T) {
	in := learn(t)
	defer lock.Configure(lock.ReportTo(func(r graph.Report) {
		in.reports <- r
		runtime.Goexit()
	}))()
	inversion()
	rw := new(lock.RWMutex)
	nest(rw.RLocker(), rw.RLocker())
	nest(rw)
	in.next(graph.Cycle)
	in.next(graph.Reread)
}

func TestLogTo(t *testing.T) {
	learn(t)
	var log bytes.Buffer
	defer lock.Configure(lock.LogTo(slog.New(slog.NewJSONHandler(&log, nil))))()
	a, b := mutex("a"), mutex("b")
	nest(a, b)
	nest(b, a)
	lock.Flush()
	var record struct{ Level, Msg, Kind, Report string }
	if err := json.Unmarshal(log.Bytes(), &record); err != nil {
		t.Fatal(err)
	}
	if record.Level != "ERROR" || record.Kind != "cycle" || !strings.HasPrefix(record.Msg, "lockgraph: cycle: ") ||
		!strings.HasPrefix(record.Report, record.Msg+"\n") {
		t.Errorf("logged %s", &log)
	}
}

func TestFloodIsThrottledAndCounted(t *testing.T) {
	watch(t)
	var log bytes.Buffer
	defer lock.Configure(lock.LogTo(slog.New(slog.NewJSONHandler(&log, nil))))()
	before := lock.Snapshot().Totals
	locks := make([]lock.Mutex, 300)
	var wg sync.WaitGroup
	for i := range locks {
		wg.Go(func() { cross(&locks[i], &locks[i], func() {}) })
	}
	eventually(t, "all are counted", func() bool { return lock.Snapshot().Totals.Deadlocks-before.Deadlocks == 300 })
	for i := range locks {
		locks[i].Unlock()
	}
	wg.Wait()
	awaitWithdrawals(t)
	lock.Flush()

	shown, dropped := 0, 0
	for line := range bytes.Lines(log.Bytes()) {
		var record struct {
			Level   string
			Dropped int
		}
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		}
		if dropped += record.Dropped; record.Level == "ERROR" {
			shown++
		}
	}
	if counted := lock.Snapshot().Totals.Dropped - before.Dropped; shown+dropped != 300 || shown > 100 || counted != uint64(dropped) {
		t.Errorf("%d were shown, %d said to be dropped, and %d counted so", shown, dropped, counted)
	}
}

func TestSnapshotSurvivesJSON(t *testing.T) {
	learn(t)
	defer lock.InOrder(mutex("a \"b\""), rwmutex("c").RLocker())()
	data, err := json.Marshal(lock.Snapshot())
	if err != nil {
		t.Fatal(err)
	}
	s, err := graph.Read(bytes.NewReader(data))
	if err != nil || s.Version != graph.Version || len(s.Goroutines) != 1 || len(s.Goroutines[0].Holds) != 2 {
		t.Fatalf("got %v from %s", err, data)
	}
	if h := s.Goroutines[0].Holds[0]; graph.Index(s.Locks)[h.Lock].Name != `a "b"` || !strings.HasSuffix(h.Stack.Site().Func, t.Name()) {
		t.Errorf("the first hold is wrong in %s", data)
	}
}
