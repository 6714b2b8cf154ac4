package lock_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// A modelLock is a real lock beside a naive model of what it should be doing.
type modelLock struct {
	writeSide, readSide sync.Locker
	writing             bool
	reading             int
	writers, readers    []*actor // queued, in order
}

// An actor is a goroutine that does one thing at a time, when told to.
type actor struct {
	id      graph.GoroutineID
	orders  chan func()
	done    chan struct{}
	held    []grip
	waiting *grip
}

type grip struct {
	*modelLock
	shared bool
}

func (g grip) side() sync.Locker {
	if g.shared {
		return g.readSide
	}
	return g.writeSide
}

// A stage steps actors through a program, and checks the real locks at each step.
type stage struct {
	t      *testing.T
	locks  []*modelLock
	actors []*actor
}

func newStage(t *testing.T, locks, actors int) *stage {
	s := &stage{t: t}
	for i := range locks {
		if rw := new(lock.RWMutex); i%3 != 2 {
			s.locks = append(s.locks, &modelLock{writeSide: rw, readSide: rw.RLocker()})
		} else {
			s.locks = append(s.locks, &modelLock{writeSide: new(lock.Mutex)})
		}
	}
	for range actors {
		a := &actor{orders: make(chan func()), done: make(chan struct{}, 1)}
		go func() {
			a.obey()
		}()
		a.orders <- func() { a.id = graph.GoroutineID(here.ID()) }
		<-a.done
		s.actors = append(s.actors, a)
	}
	return s
}

// obey does each order a call deeper than the last, so that whichever call took a
// lock is still running, and its deadlocks are certain.
func (a *actor) obey() {
	if order, ok := <-a.orders; ok {
		order()
		a.done <- struct{}{}
		a.obey()
	}
}

func (s *stage) lock(a *actor, g grip) {
	a.waiting = &g
	a.orders <- g.side().Lock
	switch {
	case !g.shared:
		g.writers = append(g.writers, a)
	case g.writing || len(g.writers) > 0:
		g.readers = append(g.readers, a)
	default:
		s.grant(a)
	}
	s.advance(g.modelLock)
}

func (s *stage) grant(a *actor) {
	receive(s.t, a.done)
	g := *a.waiting
	a.held, a.waiting = append(a.held, g), nil
	if g.shared {
		g.reading++
	} else {
		g.writing = true
	}
}

// unlock releases one of an actor's locks, on its behalf if it is blocked.
func (s *stage) unlock(a *actor, i int) {
	g := a.held[i]
	a.held = slices.Delete(a.held, i, i+1)
	if a.waiting == nil {
		a.orders <- g.side().Unlock
		<-a.done
	} else {
		g.side().Unlock()
	}
	if g.shared {
		g.reading--
	} else {
		for _, reader := range g.readers {
			s.grant(reader)
		}
		g.writing, g.readers = false, nil
	}
	s.advance(g.modelLock)
}

// advance admits the next writer if its turn has come.
func (s *stage) advance(l *modelLock) {
	if !l.writing && l.reading == 0 && len(l.writers) > 0 {
		s.grant(l.writers[0])
		l.writers = l.writers[1:]
	}
	awaitQueue(s.t, l.writeSide, len(l.writers)+len(l.readers))
}

func (s *stage) step(random *rand.Rand) {
	a, l := s.actors[random.IntN(len(s.actors))], s.locks[random.IntN(len(s.locks))]
	g := grip{l, l.readSide != nil && random.IntN(3) > 0}
	own := slices.ContainsFunc(a.held, func(h grip) bool { return h.modelLock == l })
	switch {
	case a.waiting != nil:
	case len(a.held) > 0 && random.IntN(3) == 0:
		s.unlock(a, random.IntN(len(a.held)))
	case !own || random.IntN(4) == 0:
		s.lock(a, g)
	}
}

// drain has the chosen actors release everything, until none of them holds any.
func (s *stage) drain(chosen func(*actor) bool) {
	for {
		i := slices.IndexFunc(s.actors, func(a *actor) bool { return len(a.held) > 0 && chosen(a) })
		if i < 0 {
			return
		}
		s.unlock(s.actors[i], 0)
	}
}

// deadlocked is the definition of deadlock: still waiting after all who could
// have released their locks have.
func (s *stage) deadlocked() (ids []graph.GoroutineID) {
	s.drain(func(a *actor) bool { return a.waiting == nil })
	for _, a := range s.actors {
		if a.waiting != nil {
			ids = append(ids, a.id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (s *stage) close() {
	s.drain(func(*actor) bool { return true })
	for _, a := range s.actors {
		close(a.orders)
	}
}

func stuckIn(reports []graph.Report) (ids []graph.GoroutineID) {
	for _, r := range reports {
		ids = append(ids, r.Stuck...)
	}
	slices.Sort(ids)
	return ids
}

func TestRandomWaitsAgainstModel(t *testing.T) {
	in := watch(t, lock.Grace(time.Millisecond))
	const programs = 120
	hung := 0
	for seed := range uint64(programs) {
		forget()
		random := rand.New(rand.NewPCG(seed, 1))
		s := newStage(t, 2+random.IntN(4), 2+random.IntN(5))
		for range 20 {
			s.step(random)
		}
		time.Sleep(2 * time.Millisecond) // lets a false report happen
		got, want := stuckIn(lock.Snapshot().Deadlocks()), s.deadlocked()
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: the snapshot has %v deadlocked, and the model %v", seed, got, want)
		}
		if len(want) > 0 {
			hung++
			checkReport(t, in.next(graph.Deadlock), want)
		}
		for lock.Flush(); len(in.reports) > 0; {
			checkReport(t, in.next(graph.Deadlock), want)
		}
		s.close()
		awaitWithdrawals(t)
		in.discard()
	}
	if hung < programs/5 || hung > programs*4/5 {
		t.Errorf("%d of %d programs hang: too lopsided to prove much", hung, programs)
	}
}

func checkReport(t *testing.T, r graph.Report, deadlocked []graph.GoroutineID) {
	t.Helper()
	if slices.ContainsFunc(r.Stuck, func(id graph.GoroutineID) bool { return !slices.Contains(deadlocked, id) }) {
		t.Errorf("only %v are deadlocked, but got:\n%s", deadlocked, r)
	}
}
