package track

import (
	"unsafe"
	"weak"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A Pool is the tracker's part of a semaphore. It is in every snapshot for as
// long as its owner keeps it.
type Pool struct {
	lock  Lock
	inUse func() int
}

// poolInfo is the part of a pool that its node may point to.
type poolInfo struct {
	place    link[node]
	pool     weak.Pointer[Pool]
	capacity int
	bulkhead string
	loans    link[Loan]
}

// pools lists the nodes of the live pools, and guards their loans.
var pools struct {
	mu    sys.Mutex
	nodes link[node]
}

// NewPool returns a pool of that many permits. InUse counts those that are taken;
// it is called from other goroutines.
//
//go:norace
func NewPool(name, bulkhead string, capacity int, inUse func() int) *Pool {
	p := &Pool{inUse: inUse}
	if !Enabled {
		return p
	}
	p.lock.SetName(name)
	n := p.lock.Ref().node()
	n.pool = &poolInfo{pool: weak.Make(p), capacity: capacity, bulkhead: bulkhead}
	sys.Release(unsafe.Pointer(n))
	pools.mu.Lock()
	pools.nodes.push(&n.pool.place, n)
	pools.mu.Unlock()
	return p
}

//go:norace
func (p *poolInfo) unlist() {
	pools.mu.Lock()
	p.place.unlink()
	pools.mu.Unlock()
}

// owner returns the node's pool, or nil if that has been collected.
//
//go:norace
func (n *node) owner() *Pool {
	sys.Acquire(unsafe.Pointer(n))
	return n.pool.pool.Value()
}

//go:norace
func (n *node) permitsInUse() int {
	if p := n.owner(); p != nil {
		return p.inUse()
	}
	return 0
}

//go:norace
func poolNodes() []*node {
	pools.mu.Lock()
	defer pools.mu.Unlock()
	var all []*node
	for place := pools.nodes.following(); place != nil; place = place.following() {
		all = append(all, place.value)
	}
	return all
}

func (p *snapshot) addPools() {
	for _, n := range poolNodes() {
		if n.owner() != nil {
			p.list(n.current(), permit)
		}
	}
}

// Hold records that the goroutine has one of the pool's permits, and will itself
// give it back. The caller fills in the stack.
//
//go:norace
func (g *Goroutine) Hold(p *Pool) *Stack {
	if !Enabled {
		return new(Stack)
	}
	_, h := g.add(p.lock.Ref(), permit|Try)
	return &h.Stack
}

// Drop records that the goroutine is about to give back a permit.
func (g *Goroutine) Drop(p *Pool) {
	if Enabled && !g.ReleaseNewest(&p.lock) {
		g.Release(p.lock.Ref())
	}
}

// A Loan is a permit that any goroutine may give back. It shows in reports, but
// is never part of a deadlock.
type Loan struct {
	place link[Loan]
	stack Stack
	seen  moment
}

// Lend records where a permit was taken.
//
//go:norace
func (p *Pool) Lend(at *Stack) *Loan {
	if !Enabled {
		return nil
	}
	loan := &Loan{stack: *at}
	pools.mu.Lock()
	p.lock.known().pool.loans.push(&loan.place, loan)
	pools.mu.Unlock()
	return loan
}

// Return ends a loan.
//
//go:norace
func (p *Pool) Return(loan *Loan) {
	if Enabled {
		pools.mu.Lock()
		loan.place.unlink()
		pools.mu.Unlock()
	}
}

// appendLoans gives each loan a holder with a made-up, negative number.
//
//go:norace
func appendLoans(samples []sample) []sample {
	var id int64
	for _, n := range poolNodes() {
		p := n.owner()
		pools.mu.Lock()
		for place := n.pool.loans.following(); p != nil && place != nil; place = place.following() {
			id--
			samples = append(samples, sample{id: id, holds: []use{{n, permit, place.value.stack, place.value.seen.note()}}})
		}
		pools.mu.Unlock()
	}
	return samples
}
