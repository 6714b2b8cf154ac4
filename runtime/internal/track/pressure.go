package track

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// What the tracker keeps for a dead lock outlives it by a collection or two. The
// collector takes that for live heap, and so allows more garbage before the next:
// where the tracker's records are most of what a program allocates, the heap would
// grow without end. There, and only there, the tracker starts collections itself.
const (
	// leastBurden is how many new records are never worth a collection.
	leastBurden = 1 << 13
	// heapPerRecord is several times a record's size, in bytes.
	heapPerRecord = 2 << 10
)

// A gauge counts the nodes, edges and leftover holds since the last collection.
type gauge struct {
	count, limit atomic.Int64
	relieving    atomic.Bool
}

var pressure gauge

// burden counts new records. It may be called under any of the tracker's mutexes.
func burden(records int) {
	sys.Hide()
	over := records > 0 && pressure.count.Add(int64(records)) > max(leastBurden, pressure.limit.Load())
	start := over && pressure.relieving.CompareAndSwap(false, true)
	sys.Show()
	if start {
		go pressure.relieve()
	}
}

func (g *gauge) reset() {
	sys.Hide()
	g.count.Store(0)
	g.limit.Store(0)
	sys.Show()
}

// relieve starts a collection, unless the program is large enough to bear more.
func (g *gauge) relieve() {
	limit := max(bearable(), population()/2)
	sys.Hide()
	g.limit.Store(int64(limit))
	over := g.count.Load() > int64(limit)
	sys.Show()
	if over {
		for i := range shards {
			shards[i].sweep(true)
		}
		runtime.GC()
		sweepSideTable()
		g.reset()
	}
	sys.Hide()
	g.relieving.Store(false)
	sys.Show()
}

// bearable returns how many records are little beside the live heap.
func bearable() int {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int(live[0].Value.Uint64() / heapPerRecord)
}

// population counts the nodes and edges. Waiting for it to grow by half keeps the
// cost of collections linear where locks live on.
//
//go:norace
func population() int { return nodes.count + order.pairs.count }

// relieveHoard lets go of the locks that the goroutine has dropped while it held
// them, if it has a great many. It could outrun a collection in the background.
//
//go:norace
func (g *Goroutine) relieveHoard() {
	if g.n < leastBurden || g.n < bearable() {
		return
	}
	shardOf(g.id).sweep(true)
	runtime.GC()
	sweepSideTable()
}
