package limit

import "container/list"

// A queue is a line of waiting goroutines, which any of them may leave.
// Its owner's mutex guards it.
type queue struct {
	line list.List // of *waiter
}

// A waiter is one goroutine's place in a queue.
type waiter struct {
	turn  chan struct{} // closed when the waiter may go on
	place *list.Element
}

func (q *queue) len() int {
	return q.line.Len()
}

func (q *queue) join() *waiter {
	w := &waiter{turn: make(chan struct{})}
	w.place = q.line.PushBack(w)
	return w
}

func (q *queue) leave(w *waiter) {
	q.line.Remove(w.place)
}

// first returns the longest waiter, or nil.
func (q *queue) first() *waiter {
	if front := q.line.Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
}
