package lock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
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
func takeInOrder(locks []sync.Locker) (g group) {
	members := g.fill("InOrder", locks)
	var record *track.Goroutine
	if track.Learning() {
		record = track.Self(here.ID()).BeginGroup()
	}
	for _, m := range members {
		switch {
		case !m.ours:
			m.theirs().Lock() //lockgraph:ignore unordered this loop is what puts them in order
		case m.way == track.Exclusive:
			lockMutex(m.core())
		case m.way == track.Write:
			lockWrite(m.core())
		default:
			lockRead(m.core())
		}
	}
	if record != nil {
		record.EndGroup()
	}
	return g
}

// InOrderContext is [InOrder], except that each wait can be given up as that of
// [Mutex.LockContext] can. It then releases what it took, and returns a nil
// release func with the error.
//
// A wait for one of sync's locks cannot be given up, so those are refused with
// an error.
func InOrderContext(ctx context.Context, locks ...sync.Locker) (release func(), err error) {
	mustHave(ctx)
	var g group
	members := g.fill("InOrderContext", locks)
	if i := slices.IndexFunc(members, func(m member) bool { return !m.ours }); i >= 0 {
		return nil, fmt.Errorf("lock: InOrderContext: a wait for a %T cannot be given up; use lock.Mutex or lock.RWMutex", members[i].theirs())
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := takeAllOrNone(ctx, members); err != nil {
		return nil, err
	}
	return g.release, nil
}

// A group is the locks of one call. It is passed by value, so that the release
// func is the only allocation, and none if it stays with the caller.
type group struct {
	// The members are the first count of few, unless there are too many.
	few   [3]member
	count int
	many  []member
	once  track.Once
}

func (g *group) members() []member {
	if g.many != nil {
		return g.many[:g.count]
	}
	return g.few[:g.count]
}

// fill puts the locks in order, each once, and returns them.
func (g *group) fill(caller string, locks []sync.Locker) []member {
	if g.count = len(locks); g.count > len(g.few) {
		g.many = make([]member, g.count)
	}
	members := g.members()
	for i, l := range locks {
		if m, plain := l.(*Mutex); plain && m != nil { // spares the usual case a call
			members[i] = member{unsafe.Pointer(m), track.Exclusive, true}
		} else if err := members[i].identify(l); err != nil {
			panic(fmt.Sprintf("lock: %s: lock %d of %d %v", caller, i+1, len(locks), err))
		}
	}
	var record *track.Goroutine
	if track.Enabled {
		record = track.Cached(here.QuickID())
	}
	g.count, g.once = arrange(members), record.NewOnce()
	return members[:g.count]
}

// arrange sorts the members, drops repeats, and returns how many are left. A pair
// is by far the usual case, and the general way would be a third of its cost.
func arrange(m []member) int {
	if len(m) == 2 && m[0].lock != m[1].lock {
		swap := uintptr(m[0].lock) > uintptr(m[1].lock)
		if first, second := m[0].name(), m[1].name(); len(first)+len(second) > 0 && first != second {
			swap = first > second
		}
		if swap {
			m[0], m[1] = m[1], m[0]
		}
		return 2
	}
	slices.SortFunc(m, member.compare)
	return len(slices.CompactFunc(m, func(a, b member) bool { return a.lock == b.lock }))
}

// compare orders locks, and a lock's write side before its read side.
func (m member) compare(other member) int {
	if name, otherName := m.name(), other.name(); name != otherName {
		return strings.Compare(name, otherName)
	}
	if m.lock != other.lock {
		return cmp.Compare(uintptr(m.lock), uintptr(other.lock))
	}
	return cmp.Compare(m.way, other.way)
}

// takeAllOrNone takes locks that are all ours.
//
//go:noinline
func takeAllOrNone(ctx context.Context, members []member) error {
	if track.Learning() {
		defer track.Self(here.ID()).BeginGroup().EndGroup()
	}
	var at track.Stack
	if track.Enabled {
		here.Callers(&at)
	}
	for i, m := range members {
		if err := m.core().takeAt(ctx, m.way, &at); err != nil {
			releaseAll(members[:i])
			return err
		}
	}
	return nil
}

// release releases the locks, the first time that it is called.
func (g group) release() {
	if g.once.Use() {
		releaseAll(g.members())
	}
}

func releaseAll(members []member) {
	for i := len(members) - 1; i >= 0; i-- {
		switch m := members[i]; {
		case !m.ours:
			m.theirs().Unlock()
		case m.way == track.Exclusive:
			unlockMutex(m.core(), 0)
		case m.way == track.Write:
			unlockWrite(m.core(), 0)
		default:
			unlockRead(m.core(), 0)
		}
	}
}
