package lock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// InOrder takes every one of the locks, in one total order whatever order they
// are passed in, so that calls of it cannot deadlock with one another. The order
// is by name, and then by address. Release releases them in reverse; calling it
// again does nothing.
//
// A lock is a [*Mutex] or [*RWMutex] of this package or of sync, the RLocker of
// either RWMutex, or a struct that embeds one of those. One that is passed twice
// is taken once, for writing if it was passed both ways. InOrder panics, before
// it takes anything, at a nil lock or any other kind of Locker.
//
// It helps only if every place that holds two of the locks uses it: it may take
// them in the opposite order to code that nests them by hand.
func InOrder(locks ...sync.Locker) (release func()) {
	t, serial := takeInOrder(locks)
	return func() { t.release(serial) }
}

func takeInOrder(locks []sync.Locker) (*ticket, uint64) {
	t := newTicket("InOrder", locks)
	_ = t.take(nil) // only a context can fail it
	return t, t.serial.Load()
}

// InOrderContext is [InOrder], except that each wait can be given up as that of
// [Mutex.LockContext] can. It then releases what it took, and returns a nil
// release func with the error.
//
// A wait for one of sync's locks cannot be given up, so those are refused with
// an error.
func InOrderContext(ctx context.Context, locks ...sync.Locker) (release func(), err error) {
	t := newTicket("InOrderContext", locks)
	if i := slices.IndexFunc(t.members, func(m member) bool { return m.ours == nil }); i >= 0 {
		return nil, fmt.Errorf("lock: InOrderContext: a wait for a %T cannot be given up; use lock.Mutex or lock.RWMutex", t.members[i].theirs)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := t.take(ctx); err != nil {
		return nil, err
	}
	serial := t.serial.Load()
	return func() { t.release(serial) }, nil
}

// A ticket is the locks of one call. Tickets are reused, so that the release
// func is the call's only allocation; the serial number tells their uses apart.
type ticket struct {
	serial  atomic.Uint64
	members []member
	inline  [2]member
}

var tickets = sync.Pool{New: func() any { return new(ticket) }}

// newTicket puts the locks in order, each once.
func newTicket(caller string, locks []sync.Locker) *ticket {
	var t *ticket
	if sys.Race { // the pool would order its users in the detector's eyes
		t = new(ticket)
	} else {
		t = tickets.Get().(*ticket)
	}
	t.members = t.inline[:0]
	for i, l := range locks {
		m, err := identify(l)
		if err != nil {
			panic(fmt.Sprintf("lock: %s: lock %d of %d %v", caller, i+1, len(locks), err))
		}
		t.members = append(t.members, m)
	}
	slices.SortFunc(t.members, member.compare)
	t.members = slices.CompactFunc(t.members, func(a, b member) bool { return a.address == b.address })
	return t
}

// compare orders locks, and a lock's write side before its read side.
func (m member) compare(other member) int {
	return cmp.Or(cmp.Compare(m.name, other.name), cmp.Compare(m.address, other.address), cmp.Compare(m.way, other.way))
}

// take takes all of the locks, or none. The context may be nil.
func (t *ticket) take(ctx context.Context) error {
	if track.Learning() {
		defer track.Self(here.ID()).BeginGroup().EndGroup()
	}
	var at track.Stack
	if track.Enabled {
		here.Callers(&at)
	}
	for i, m := range t.members {
		if m.ours == nil {
			m.theirs.Lock()
		} else if err := m.ours.takeAt(ctx, m.way, &at); err != nil {
			t.members = t.members[:i]
			t.release(t.serial.Load())
			return err
		}
	}
	return nil
}

// release releases the locks, unless that use of the ticket is over.
func (t *ticket) release(serial uint64) {
	if !t.serial.CompareAndSwap(serial, serial+1) {
		return
	}
	for _, m := range slices.Backward(t.members) {
		if m.ours == nil {
			m.theirs.Unlock()
		} else {
			m.ours.release(m.way)
		}
	}
	t.members, t.inline = nil, [2]member{}
	if !sys.Race {
		tickets.Put(t)
	}
}
