package lock

import (
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A bucket of the wait table is where the waiters of some of the locks sleep.
// Keeping queues here, found by address, keeps a lock small and lets a waiter
// leave its queue.
type bucket struct {
	// mu guards the bucket's queues and waiters, and the setting and clearing of
	// the bits by which a lock says that it has a queue.
	mu     sys.Mutex
	queues *queue
	// The spares keep contention from allocating.
	spareQueues  *queue
	spareWaiters *waiter
	spares       int
	_            [24]byte // keeps buckets on separate cache lines
}

var waitTable [509]bucket

// maxSpares bounds what a bucket keeps after a crowd has left.
const maxSpares = 4

func (s *state) bucket() *bucket {
	return &waitTable[uintptr(unsafe.Pointer(s))/8%uintptr(len(waitTable))]
}

// A line names one of a lock's queues.
type line struct {
	lock *state
	of   class
}

// A class says what a queue's waiters wait for.
type class uint8

const (
	// owners wait for the exclusive word.
	owners class = iota
	// announced is the writer that waits for the readers inside to leave.
	announced
	// readers wait for that writer to finish.
	readers
)

// A queue is the waiters in one line. It exists only while there are some.
type queue struct {
	line
	first, last *waiter
	next        *queue
}

// find returns the link to a line's queue, which points to nil if it is empty.
//
//go:norace
func (l *bucket) find(in line) **queue {
	link := &l.queues
	for *link != nil && ((*link).lock != in.lock || (*link).of != in.of) {
		link = &(*link).next
	}
	return link
}

// first returns the waiter at the front of a line, or nil.
//
//go:norace
func (l *bucket) first(in line) *waiter {
	if q := *l.find(in); q != nil {
		return q.first
	}
	return nil
}

// length counts the waiters in a line.
//
//go:norace
func (l *bucket) length(in line) (n int32) {
	for w := l.first(in); w != nil; w = w.next {
		n++
	}
	return n
}

//go:norace
func (l *bucket) enqueue(w *waiter, in line, atFront bool) {
	link := l.find(in)
	if *link == nil {
		*link = l.newQueue(in)
	}
	q := *link
	w.queue, w.outcome = q, pending
	switch {
	case q.first == nil:
		q.first, q.last = w, w
	case atFront:
		w.next, q.first.prev, q.first = q.first, w, w
	default:
		w.prev, q.last.next, q.last = q.last, w, w
	}
}

//go:norace
func (l *bucket) newQueue(in line) *queue {
	q := l.spareQueues
	if q == nil {
		return &queue{line: in}
	}
	l.spareQueues = q.next
	q.line, q.next = in, nil
	return q
}

// dequeue takes a waiter out of its queue, and reports whether that is now empty.
//
//go:norace
func (l *bucket) dequeue(w *waiter) (emptied bool) {
	q := w.queue
	if w.prev == nil {
		q.first = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next == nil {
		q.last = w.prev
	} else {
		w.next.prev = w.prev
	}
	w.queue, w.prev, w.next = nil, nil, nil
	if q.first != nil {
		return false
	}
	*l.find(q.line) = q.next
	*q = queue{}
	if l.spareQueues == nil || l.spareQueues.next == nil {
		q.next, l.spareQueues = l.spareQueues, q
	}
	return true
}

//go:norace
func (l *bucket) newWaiter() *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.spareWaiters
	if w == nil {
		return &waiter{bucket: l}
	}
	l.spareWaiters, l.spares = w.next, l.spares-1
	*w = waiter{bucket: l}
	return w
}

// recycle keeps a waiter that nothing refers to any more.
//
//go:norace
func (l *bucket) recycle(w *waiter) {
	l.mu.Lock()
	if l.spares < maxSpares {
		w.next, l.spareWaiters, l.spares = l.spareWaiters, w, l.spares+1
	}
	l.mu.Unlock()
}
