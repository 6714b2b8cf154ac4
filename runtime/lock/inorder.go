package lock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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
	// In this form it inlines, so release need not be allocated.
	return takeInOrder(locks).release
}

// takeInOrder takes each lock itself, because only a few frames are recorded.
func takeInOrder(locks []sync.Locker) stub {
	t := newTicket("InOrder", locks)
	if track.Learning() {
		defer track.Self(here.ID()).BeginGroup().EndGroup()
	}
	for i := range t.members {
		switch m := &t.members[i]; {
		case m.ours == nil:
			m.theirs.Lock()
		case m.way == track.Exclusive:
			lockMutex(m.ours)
		case m.way == track.Write:
			lockWrite(m.ours)
		default:
			lockRead(m.ours)
		}
	}
	return t.stub()
}

// InOrderContext is [InOrder], except that each wait can be given up as that of
// [Mutex.LockContext] can. It then releases what it took, and returns a nil
// release func with the error.
//
// A wait for one of sync's locks cannot be given up, so those are refused with
// an error.
func InOrderContext(ctx context.Context, locks ...sync.Locker) (release func(), err error) {
	mustHave(ctx)
	t := newTicket("InOrderContext", locks)
	if i := slices.IndexFunc(t.members, func(m member) bool { return m.ours == nil }); i >= 0 {
		return nil, fmt.Errorf("lock: InOrderContext: a wait for a %T cannot be given up; use lock.Mutex or lock.RWMutex", t.members[i].theirs)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := t.takeContext(ctx); err != nil {
		return nil, err
	}
	return t.stub().release, nil
}

// A ticket is the locks of one call. Tickets are reused, so that the release
// func is the call's only allocation; the serial number tells their uses apart.
type ticket struct {
	serial  atomic.Uint64
	members []member
	inline  [4]member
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
	if len(locks) <= len(t.inline) {
		t.members = t.inline[:len(locks)]
	} else {
		t.members = make([]member, len(locks))
	}
	for i, l := range locks {
		if err := t.members[i].identify(l); err != nil {
			panic(fmt.Sprintf("lock: %s: lock %d of %d %v", caller, i+1, len(locks), err))
		}
	}
	t.arrange()
	return t
}

// arrange sorts the members and drops repeats. A pair is by far the usual case,
// and the general way would be a third of its cost.
func (t *ticket) arrange() {
	if m := t.members; len(m) == 2 && m[0].address != m[1].address {
		if m[0].compare(&m[1]) > 0 {
			m[0], m[1] = m[1], m[0]
		}
		return
	}
	slices.SortFunc(t.members, func(a, b member) int { return a.compare(&b) })
	t.members = slices.CompactFunc(t.members, func(a, b member) bool { return a.address == b.address })
}

// compare orders locks, and a lock's write side before its read side.
func (m *member) compare(other *member) int {
	if name, otherName := m.name(), other.name(); name != otherName {
		return strings.Compare(name, otherName)
	}
	return cmp.Or(cmp.Compare(m.address, other.address), cmp.Compare(m.way, other.way))
}

// takeContext takes all of the locks, which are ours, or none.
//
//go:noinline
func (t *ticket) takeContext(ctx context.Context) error {
	if track.Learning() {
		defer track.Self(here.ID()).BeginGroup().EndGroup()
	}
	var at track.Stack
	if track.Enabled {
		here.Callers(&at)
	}
	for i, m := range t.members {
		if err := m.ours.takeAt(ctx, m.way, &at); err != nil {
			clear(t.members[i:])
			t.members = t.members[:i]
			t.stub().release()
			return err
		}
	}
	return nil
}

// A stub stands for one use of a ticket.
type stub struct {
	ticket *ticket
	serial uint64
}

func (t *ticket) stub() stub { return stub{t, t.serial.Load()} }

// release releases the locks, unless that use of the ticket is over.
func (s stub) release() {
	t := s.ticket
	if !t.serial.CompareAndSwap(s.serial, s.serial+1) {
		return
	}
	for i := len(t.members) - 1; i >= 0; i-- {
		m := &t.members[i]
		switch {
		case m.ours == nil:
			m.theirs.Unlock()
		case m.way == track.Exclusive:
			unlockMutex(m.ours, 0)
		case m.way == track.Write:
			unlockWrite(m.ours, 0)
		default:
			unlockRead(m.ours, 0)
		}
		m.ours, m.theirs = nil, nil
	}
	t.members = nil
	if !sys.Race {
		tickets.Put(t)
	}
}
