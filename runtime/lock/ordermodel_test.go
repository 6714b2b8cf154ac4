package lock_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

// A moment is a state that some goroutine has been in: about to wait for one
// lock while holding others. Locks are numbered, and map to whether they are shared.
type moment struct {
	held   map[int]bool
	want   int
	shared bool
}

// fits reports whether two goroutines can be at those moments together.
func (m moment) fits(other moment) bool {
	for l, shared := range m.held {
		if otherShared, both := other.held[l]; both && (!shared || !otherShared) {
			return false
		}
	}
	return true
}

// waitsFor is the definition of a reader/writer lock that prefers writers.
func (m moment) waitsFor(other moment) bool {
	shared, holds := other.held[m.want]
	return holds && (!shared || !m.shared) || m.shared && other.want == m.want && !other.shared
}

// canDeadlock tries every way of extending a chain of waiting goroutines.
func canDeadlock(moments []moment, chain ...int) bool {
	if len(chain) > 1 && moments[chain[len(chain)-1]].waitsFor(moments[chain[0]]) {
		return true
	}
	for i, next := range moments {
		if len(chain) > 0 && (i <= chain[0] || slices.Contains(chain, i) || !moments[chain[len(chain)-1]].waitsFor(next)) {
			continue
		}
		if !slices.ContainsFunc(chain, func(j int) bool { return !moments[j].fits(next) }) && canDeadlock(moments, append(chain, i)...) {
			return true
		}
	}
	return false
}

// An orderProgram runs random nestings, one at a time, and lists their moments.
type orderProgram struct {
	*rand.Rand
	locks   []lock.RWMutex
	moments []moment
}

func (p *orderProgram) nesting(readers float64) {
	held := map[int]bool{}
	var taken []sync.Locker
	for range 1 + p.IntN(4) {
		l, shared := p.IntN(len(p.locks)), p.Float64() < readers
		if wasShared, again := held[l]; again && (!wasShared || !shared || p.IntN(3) > 0) {
			continue
		}
		taken = append(taken, p.take(moment{maps.Clone(held), l, shared}))
		held[l] = shared
	}
	for _, i := range p.Perm(len(taken)) {
		taken[i].Unlock()
	}
}

func (p *orderProgram) take(m moment) sync.Locker {
	rw := &p.locks[m.want]
	side, try := sync.Locker(rw), rw.TryLock
	if m.shared {
		side, try = rw.RLocker(), rw.TryRLock
	}
	if p.IntN(6) > 0 || !try() {
		side.Lock()
		p.moments = append(p.moments, m)
	}
	return side
}

// The first report must come at the very nesting that makes a deadlock possible.
func TestRandomOrdersAgainstModel(t *testing.T) {
	in := learn(t)
	const programs = 3000
	reported := 0
	for seed := range uint64(programs) {
		forget()
		random := rand.New(rand.NewPCG(seed, 0))
		p := orderProgram{Rand: random, locks: make([]lock.RWMutex, 3+random.IntN(8))}
		for range 7 {
			p.nesting(float64(seed%4) * 0.3)
			lock.Flush()
			got, want := len(in.reports) > 0, canDeadlock(p.moments)
			if got != want {
				t.Fatalf("seed %d: reported is %t, but possible is %t, after %v", seed, got, want, p.moments)
			}
			if got {
				reported++
				break
			}
		}
		in.discard()
	}
	if reported < programs/5 || reported > programs*4/5 {
		t.Errorf("%d of %d programs can deadlock: too lopsided to prove much", reported, programs)
	}
}
