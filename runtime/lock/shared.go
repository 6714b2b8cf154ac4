package lock

import (
	"math"
	"sync"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// The parts of state.shared.
const (
	// writing says that a writer is inside, or has announced itself.
	writing int32 = 1 << iota
	// writerQueued and readersQueued say that those lines are not empty.
	writerQueued
	readersQueued
	// reader is the unit in which the rest counts the readers inside, and for a
	// moment one that has arrived to find a writer.
	reader
)

// leaveSlowly is the bits that say a reader left too often, or is waited for.
const leaveSlowly = math.MinInt32 | writerQueued

// enter counts a reader in, and reports whether it may stay. If not, the caller
// must call awaitWriter.
func (s *state) enter() bool { return s.shared.Add(reader)&writing == 0 }

func (s *state) tryEnter() bool {
	for {
		old := s.shared.Load()
		if old&writing != 0 {
			return false
		}
		if s.shared.CompareAndSwap(old, old+reader) {
			return true
		}
	}
}

// awaitWriter finishes what enter began, and reports false if the claim was
// given up.
//
//go:norace
func (s *state) awaitWriter(c *claim) bool {
	l := s.bucket()
	w := c.visibly(l)
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		old := s.shared.Load()
		if old&writing == 0 {
			return true
		}
		if s.shared.CompareAndSwap(old, (old-reader)|readersQueued) {
			break
		}
	}
	if writer := s.takeWriter(l); writer != nil {
		writer.outcome = granted
		writer.wake()
	}
	l.enqueue(w, line{s, readers}, false)
	o := w.sleep()
	if o == pending && l.dequeue(w) {
		s.shared.And(^readersQueued)
	}
	return o != pending
}

func (s *state) leave() {
	if now := s.shared.Add(-reader); now&leaveSlowly != 0 {
		s.leaveSlow(now)
	}
}

// leaveAfresh is leaveSlow for a caller that could not inline if it kept the
// word. A later value will do: a reader that has come since wakes the writer.
//
//go:noinline
func (s *state) leaveAfresh() { s.leaveSlow(s.shared.Load()) }

func (s *state) leaveSlow(now int32) {
	if now < 0 {
		sys.Show()
		new(sync.RWMutex).RUnlock() // the same fatal error
	}
	if now >= reader {
		return
	}
	l := s.bucket()
	l.mu.Lock()
	if writer := s.takeWriter(l); writer != nil {
		writer.finish(granted, false)
	} else {
		l.mu.Unlock()
	}
}

// takeWriter dequeues the announced writer if no reader is left, or returns nil.
// The caller holds the bucket's mutex.
func (s *state) takeWriter(l *bucket) *waiter {
	if now := s.shared.Load(); now >= reader || now&writerQueued == 0 {
		return nil
	}
	s.shared.And(^writerQueued)
	w := l.first(line{s, announced})
	l.dequeue(w)
	return w
}

func (s *state) tryWrite() bool {
	if !s.exclusive.CompareAndSwap(0, locked) && !s.tryOwn() {
		return false
	}
	if s.shared.CompareAndSwap(0, writing) {
		return true
	}
	s.disown()
	return false
}

// write waits for the writer ahead, announces itself, and waits for the readers
// inside. It reports false if the claim was given up.
func (s *state) write(c *claim) bool {
	if !s.own(c) {
		return false
	}
	if s.shared.Add(writing) < reader || s.awaitReaders(c) {
		return true
	}
	s.unwrite()
	return false
}

//go:norace
func (s *state) awaitReaders(c *claim) bool {
	l := s.bucket()
	w := c.visibly(l)
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		old := s.shared.Load()
		if old < reader {
			return true
		}
		if s.shared.CompareAndSwap(old, old|writerQueued) {
			break
		}
	}
	l.enqueue(w, line{s, announced}, false)
	if w.sleep() == pending {
		l.dequeue(w)
		s.shared.And(^writerQueued)
		return false
	}
	return true
}

// unwrite ends a writer's turn, or withdraws its announcement.
func (s *state) unwrite() {
	if !s.shared.CompareAndSwap(writing, 0) {
		s.admitReaders()
	}
	s.disown()
}

// admitReaders lets in every reader that has queued, ahead of the next writer.
//
//go:norace
func (s *state) admitReaders() {
	if s.shared.Load()&writing == 0 {
		sys.Show()
		new(sync.RWMutex).Unlock() // the same fatal error
	}
	l, in := s.bucket(), line{s, readers}
	l.mu.Lock()
	defer l.mu.Unlock()
	s.shared.Add(l.length(in)*reader - writing - s.shared.Load()&readersQueued)
	for w := l.first(in); w != nil; w = l.first(in) {
		l.dequeue(w)
		w.outcome = admitted
		w.wake()
	}
}
