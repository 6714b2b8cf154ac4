package peers

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// BenchmarkReport times a deadlock from the wait that closes it to its report,
// with the default settings.
func BenchmarkReport(b *testing.B) {
	reports := make(chan graph.Report, 1)
	defer lock.Configure(lock.ReportTo(func(r graph.Report) { reports <- r }))()
	for _, bystanders := range []int{0, 100_000} {
		b.Run(fmt.Sprint("bystanders=", bystanders), func(b *testing.B) {
			for range b.N {
				deadlock(b, bystanders, reports)
			}
		})
	}
}

// deadlock leaves the timer stopped, except from the last wait to the report.
func deadlock(b *testing.B, bystanders int, reports <-chan graph.Report) {
	b.StopTimer()
	var m lock.Mutex
	var ready, gone sync.WaitGroup
	held, relock := make(chan struct{}), make(chan struct{})
	gone.Go(func() {
		m.Lock()
		close(held)
		<-relock
		m.Lock()
		m.Unlock()
	})
	<-held
	ready.Add(bystanders)
	for range bystanders {
		gone.Go(func() {
			ready.Done()
			m.Lock()
			m.Unlock()
		})
	}
	ready.Wait()
	// A wait that began after the deadlock's own might be too young to count.
	for len(lock.Snapshot().Goroutines) <= bystanders {
		runtime.Gosched()
	}
	b.StartTimer()
	close(relock)
	if r := <-reports; r.Kind != graph.Deadlock || r.Bystanders != bystanders {
		b.Errorf("got:\n%s", r)
	}
	b.StopTimer()
	m.Unlock()
	gone.Wait()
	<-reports // the withdrawal
}

// BenchmarkSnapshot copies the records of 100,000 goroutines that each hold a lock.
func BenchmarkSnapshot(b *testing.B) {
	defer crowd(100_000)()
	for b.Loop() {
		lock.Snapshot()
	}
}
