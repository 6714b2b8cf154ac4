package track

import (
	"runtime"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A Goroutine is the record of what one goroutine holds and waits for. Only that
// goroutine may call its methods.
//
// Go gives no notice when a goroutine exits, so any record that holds nothing
// may be retired; a live goroutine just gets another.
//
// It starts as a seam.Record does.
type Goroutine struct {
	// key is id, or retired. The owner raises n, passes a fence and reads key;
	// whoever retires it sets key, passes a fence and reads n. One sees the other.
	key int64
	// n counts the holds in use. Those beyond it have no lock.
	n int
	// holds is replaced only under the shard's mutex.
	holds []Hold
	// group numbers the InOrder call under way, or is zero.
	group, lastGroup uint16
	id               int64
	// g is the host's record of the goroutine, or zero.
	g uintptr
	// oldest is where to look first for a lock that is not the newest.
	oldest int
	// descents counts the times that the holds have grown deeper than the window.
	descents uint32
	// reporting says that the locks being taken are for a report, not the program's.
	reporting bool
	wait      *wait
	// once is the latest that the goroutine has made.
	once Once
	// Stacks are stored 16 bytes at a time. A store that straddles two cache lines
	// adds half to the cost of a lock, so holds are aligned.
	_      [8]byte
	inline [2]Hold
}

const retired = -1

// recent finds most records without a mutex. Goroutines are numbered in sequence,
// so a crowd of 100,000 fits.
var recent [1 << 17]*Goroutine

// A shard lists the records of some of the goroutines.
type shard struct {
	mu      sys.Mutex
	records index[Goroutine]
	// plausible is how many it would have if all their goroutines lived, and limit
	// the count at which to look for records to retire.
	plausible, limit int
	waits            link[wait]
	_                [48]byte // keeps shards on separate cache lines
}

var shards [64]shard

func shardOf(id int64) *shard { return &shards[uint64(id)%uint64(len(shards))] }

// Cached returns the goroutine's record if it is at hand, and otherwise nil.
//
//go:norace
func Cached(id int64) *Goroutine {
	if g := recent[uint64(id)%uint64(len(recent))]; g != nil && g.key == id {
		return g
	}
	return nil
}

// Self returns the record of the calling goroutine, whose number is id.
//
//go:norace
func Self(id int64) *Goroutine {
	if g := Cached(id); g != nil || !Enabled {
		return g
	}
	return shardOf(id).record(id)
}

//go:norace
func (s *shard) record(id int64) *Goroutine {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.records.get(key{uint64(id)})
	if g == nil {
		if s.records.count >= s.limit {
			s.prune()
		}
		if s.records.count > 4*s.plausible { // Most have exited with a lock.
			burden(1)
		}
		g = &Goroutine{key: id, id: id}
		g.holds = g.inline[:]
		if host != nil {
			g.g = host.Self()
		}
		s.records.add(key{uint64(id)}, g)
		publish()
	}
	recent[uint64(id)%uint64(len(recent))] = g
	return g
}

// prune retires the idle records, once there are so many that most must belong
// to goroutines that have exited. The caller holds the shard's mutex.
//
//go:norace
func (s *shard) prune() {
	const slack = 8
	s.plausible = 2*runtime.NumGoroutine()/len(shards) + slack
	if s.records.count > s.plausible {
		for _, g := range s.records.values() {
			s.retire(g)
		}
	}
	s.limit = max(s.plausible, 2*s.records.count) + slack
}

// retire drops a record if it is idle. The caller holds the shard's mutex.
//
//go:norace
func (s *shard) retire(g *Goroutine) {
	if !g.idle() || g.mayRun() {
		return
	}
	g.key = retired
	sys.Fence()
	if !g.idle() {
		g.key = g.id
		return
	}
	s.records.remove(key{uint64(g.id)})
	if slot := &recent[uint64(g.id)%uint64(len(recent))]; *slot == g {
		*slot = nil
	}
}

// idle reports whether the record says nothing. The caller holds the shard's mutex.
//
//go:norace
func (g *Goroutine) idle() bool {
	for i := range g.n {
		if h := &g.holds[i]; !h.void(h.lock) {
			return false
		}
	}
	return g.group == 0 && (g.wait == nil || g.wait.lock.p == nil)
}

// current returns the goroutine's record, which is g unless that was retired.
//
//go:norace
func (g *Goroutine) current() *Goroutine {
	if g.key == g.id {
		return g
	}
	return Self(g.id)
}

// BeginGroup says that the locks taken until EndGroup are taken by one call of
// InOrder. It returns the record on which to call EndGroup.
//
//go:norace
func (g *Goroutine) BeginGroup() *Goroutine {
	for ; ; g = g.current() {
		g.lastGroup = max(g.lastGroup+1, 1)
		g.group = g.lastGroup
		if sys.Fence(); g.key == g.id {
			return g
		}
	}
}

// EndGroup ends what BeginGroup began.
//
//go:norace
func (g *Goroutine) EndGroup() { g.group = 0 }
