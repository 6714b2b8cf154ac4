//go:build !lockgraph_off

package lockhttp_test

import (
	"io"
	"net/http"
	"runtime"
	"runtime/metrics"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
	"github.com/lockgraph/lockgraph/runtime/lockhttp"
)

// throng starts goroutines, of which one holds each lock and all others wait
// for one. They end with the test.
func throng(t testing.TB, goroutines, locks int) {
	mutexes, done := make([]lock.Mutex, locks), make(chan struct{})
	var holding, running sync.WaitGroup
	holding.Add(locks)
	for i := range locks {
		running.Go(func() {
			mutexes[i].Lock()
			defer mutexes[i].Unlock()
			holding.Done()
			<-done
		})
	}
	holding.Wait()
	for i := range goroutines - locks {
		running.Go(func() {
			mutexes[i%locks].Lock()
			defer mutexes[i%locks].Unlock()
		})
	}
	t.Cleanup(func() { close(done); running.Wait() })
	for len(lock.Snapshot().Goroutines) < goroutines {
		runtime.Gosched()
	}
}

// stops counts the times that the world was stopped, other than to collect garbage.
func stops() (n uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(sample)
	for _, count := range sample[0].Value.Float64Histogram().Counts {
		n += count
	}
	return n
}

func TestOnlyASurveyStopsTheWorld(t *testing.T) {
	throng(t, 1000, 100)
	h, before := lockhttp.Handler(), stops()
	for _, format := range []string{"html", "text", "json", "dot"} {
		expect(t, ask(h, "/?survey=0&format="+format), http.StatusOK, "live_test.go")
	}
	if n := stops() - before; n > 0 {
		t.Errorf("the world was stopped %d times", n)
	}
	if runtime.Stack(make([]byte, 1), true); stops() == before {
		t.Error("the count misses a stop")
	}
}

func TestEndpointLeavesItselfOut(t *testing.T) {
	s, err := graph.Read(ask(lockhttp.Handler(), "/?format=json&survey=0").Body)
	if err != nil || len(s.Locks)+len(s.Goroutines) > 0 {
		t.Errorf("an idle program has %+v, %v", s, err)
	}
}

// A sink is a response that nobody reads.
type sink struct{ io.Writer }

func (sink) Header() http.Header { return http.Header{} }
func (sink) WriteHeader(int)     {}

// BenchmarkSnapshot looks at 100,000 goroutines and 10,000 held locks, beside
// the runtime's own way to look.
func BenchmarkSnapshot(b *testing.B) {
	b.Cleanup(lock.Configure(lock.StallAfter(0)))
	throng(b, 100000, 10000)
	measure := func(name string, look func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			before := stops()
			for b.Loop() {
				look()
			}
			// The testing package itself stops the world twice, to read memory statistics.
			b.ReportMetric(float64(stops()-before-2)/float64(b.N), "stops/op")
		})
	}
	measure("Snapshot", func() { lock.Snapshot() })
	for _, query := range []string{"format=html", "format=json", "survey=1"} {
		measure(query, func() { lockhttp.Handler().ServeHTTP(sink{io.Discard}, request("/?"+query)) })
	}
	dump := make([]byte, 256<<20)
	measure("runtime.Stack", func() { runtime.Stack(dump, true) })
}
