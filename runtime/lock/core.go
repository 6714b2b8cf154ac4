package lock

import (
	"context"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// core is a Mutex or an RWMutex: the lock itself, and the tracker's part of it.
type core struct {
	tracked track.Lock
	state
}

// take is Lock and RLock. Without assembly it is the hot path, so it is spelled out
// to make one call of its own and no more. Like all that record their callers,
// it must keep a frame of its own, also in a profile-guided build.
//
//go:noinline
func (c *core) take(way track.Way) {
	var g *track.Goroutine
	if track.Enabled {
		g = track.Cached(here.QuickID())
	}
	h := g.Reserve()
	if h == nil {
		c.takeCold(way)
		return
	}
	here.Nearest(&h.Stack, track.Depth()+ownFrames)
	sys.Hide()
	var taken bool
	switch way {
	case track.Exclusive:
		taken = c.exclusive.CompareAndSwap(0, locked)
	case track.Read:
		taken = c.enter()
	default:
		taken = c.tryWrite()
	}
	sys.Show()
	if !taken {
		c.contend(way)
	}
	c.acquired(way)
	if !g.Commit(h, &c.tracked, way) {
		g.Settle()
	}
}

// takeCold is take for a goroutine whose record is not at hand, or is full.
//
//go:noinline
func (c *core) takeCold(way track.Way) {
	var at track.Stack
	here.Callers(&at)
	_ = c.takeAt(nil, way, &at) //nolint:staticcheck // With no context, it cannot fail.
}

// takeAt takes the lock for a call whose stack is known. The context may be nil.
func (c *core) takeAt(ctx context.Context, way track.Way, at *track.Stack) error {
	if ctx != nil {
		way |= track.Try
	}
	if err := c.takeUntracked(ctx, way, at); err != nil {
		return err
	}
	if track.Enabled {
		track.Self(here.ID()).Acquired(c.tracked.Ref(), way, at)
	}
	return nil
}

func (c *core) takeUntracked(ctx context.Context, way track.Way, at *track.Stack) error {
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if c.tryUntracked(way.Side()) {
		return nil
	}
	cl := claim{ctx: ctx, lock: &c.tracked, way: way, at: *at}
	sys.Hide()
	taken := way.Side() == track.Read && c.enter() || c.await(&cl)
	sys.Show()
	if err := cl.end(taken); err != nil {
		return err
	}
	c.acquired(way.Side())
	// Cancellation wakes a waiter by way of a goroutine, which a release can overtake.
	if ctx != nil && ctx.Err() != nil {
		c.releaseUntracked(way.Side())
		return ctx.Err()
	}
	return nil
}

// takeContext is LockContext and RLockContext.
//
//go:noinline
func (c *core) takeContext(ctx context.Context, way track.Way) error {
	mustHave(ctx)
	var at track.Stack
	if track.Enabled {
		here.Callers(&at)
	}
	return c.takeAt(ctx, way, &at)
}

func mustHave(ctx context.Context) {
	if ctx == nil {
		panic("lock: nil Context")
	}
}

// contend takes the lock after a first attempt has failed.
//
//go:noinline
func (c *core) contend(way track.Way) {
	cl := claim{lock: &c.tracked, way: way}
	if track.Enabled {
		here.Callers(&cl.at)
	}
	sys.Hide()
	c.await(&cl)
	sys.Show()
	_ = cl.end(true) // a claim without a context is never given up
}

// await reports false if the claim was given up. A reader has called enter.
func (s *state) await(c *claim) bool {
	switch c.way.Side() {
	case track.Exclusive:
		return s.own(c)
	case track.Read:
		return s.awaitWriter(c)
	}
	return s.write(c)
}

// record notes a lock that has been taken.
//
//go:noinline
func (c *core) record(way track.Way) {
	var at track.Stack
	here.Callers(&at)
	track.Self(here.ID()).Acquired(c.tracked.Ref(), way, &at)
}

// try is TryLock and TryRLock.
func (c *core) try(way track.Way) bool {
	taken := c.tryUntracked(way)
	if taken && track.Enabled {
		c.record(way | track.Try)
	}
	return taken
}

func (s *state) tryUntracked(way track.Way) (taken bool) {
	sys.Hide()
	switch way {
	case track.Exclusive:
		taken = s.tryOwn()
	case track.Read:
		taken = s.tryEnter()
	default:
		taken = s.tryWrite()
	}
	sys.Show()
	if taken {
		s.acquired(way)
	}
	return taken
}

// release is Unlock and RUnlock, spelled out as take is.
func (c *core) release(way track.Way) {
	if track.Enabled && !track.Cached(here.QuickID()).ReleaseNewest(&c.tracked) {
		c.releaseCold()
	}
	c.releasing(way)
	sys.Hide()
	switch way {
	case track.Exclusive:
		c.disown()
	case track.Read:
		c.leave()
	default:
		c.unwrite()
	}
	sys.Show()
}

func (c *core) releaseCold() { track.Self(here.ID()).Release(c.tracked.Ref()) }

func (s *state) releaseUntracked(way track.Way) {
	sys.Hide()
	switch way {
	case track.Exclusive:
		s.disown()
	case track.Read:
		s.leave()
	default:
		s.unwrite()
	}
	sys.Show()
}

// acquired and releasing tell the race detector what sync's locks do: a writer
// comes after everybody, and a reader only after writers.
func (s *state) acquired(way track.Way) {
	sys.Acquire(unsafe.Pointer(&s.exclusive))
	if way == track.Write {
		sys.Acquire(unsafe.Pointer(&s.shared))
	}
}

func (s *state) releasing(way track.Way) {
	if way == track.Read {
		sys.Release(unsafe.Pointer(&s.shared))
	} else {
		sys.Release(unsafe.Pointer(&s.exclusive))
	}
}

// assertHeld panics unless the calling goroutine holds the lock in one of two
// ways. Where the holder is not known, it is enough that somebody does.
func (c *core) assertHeld(way, or track.Way, method string) {
	held := c.heldAs(way) || c.heldAs(or)
	if held && track.Enabled && !c.tracked.HandedOff() {
		side, own := track.Self(here.ID()).Holding(&c.tracked)
		held = own && (side == way || side == or)
	}
	if held {
		return
	}
	name := c.name()
	if name == "" {
		name = "the lock"
	}
	panic("lock: " + method + ": this goroutine does not hold " + name)
}

func (s *state) heldAs(way track.Way) bool {
	sys.Hide()
	defer sys.Show()
	switch way {
	case track.Exclusive:
		return s.exclusive.Load()&locked != 0
	case track.Read:
		return s.shared.Load() >= reader
	}
	return s.shared.Load()&(writing|writerQueued) == writing
}
