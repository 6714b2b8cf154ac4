package graph

import (
	"slices"
	"time"
)

// waitFor is a snapshot's wait-for graph. Node i is goroutine i; after the
// goroutines comes one node for each queue. A waiter points to its queue, and
// the queue to those who keep it waiting, so that the graph stays linear in
// size when many writers wait for many readers.
type waitFor struct {
	time       time.Time
	goroutines []Goroutine
	locks      LockIndex
	queues     []queue
	next, back digraph
	// deadlocked lists the nodes that can never move.
	deadlocked []int
}

// A queue is the goroutines that want one lock in one mode.
type queue struct {
	lock Lock
	// holds runs parallel to the queue's successors, unless that is a queued writer.
	holds []*Hold
}

func newWaitFor(s Snapshot) *waitFor {
	w := &waitFor{time: s.Time, goroutines: s.Goroutines, locks: Index(s.Locks), next: make(digraph, len(s.Goroutines))}
	queues := w.addQueues()
	w.addHolders(queues)
	w.addQueuedWriters(queues)
	w.dropForsakenCases()
	w.back = w.next.reversed()
	w.deadlocked = w.stuck(w.next.nodes())
	return w
}

type queueKey struct {
	lock LockID
	mode Mode
}

func (w *waitFor) addQueues() map[queueKey]int {
	queues := make(map[queueKey]int, len(w.locks))
	w.queues, w.next = slices.Grow(w.queues, len(w.locks)), slices.Grow(w.next, len(w.locks))
	for i, g := range w.goroutines {
		if g.Wait == nil {
			continue
		}
		for _, lock := range g.Wait.Locks() {
			key := queueKey{lock, g.Wait.Mode}
			node, seen := queues[key]
			if !seen {
				node = len(w.next)
				queues[key] = node
				w.queues = append(w.queues, queue{lock: w.locks.Get(lock)})
				w.next = append(w.next, nil)
			}
			w.next[i] = append(w.next[i], node)
		}
	}
	return queues
}

// forsaken reports whether a node is a queue that is stuck although it waits for nobody.
func (w *waitFor) forsaken(node int) bool {
	return len(w.next[node]) == 0 && w.need(node) == 0
}

// dropForsakenCases leaves a select with the cases that somebody could end, if it has any. They alone can be part of a ring.
func (w *waitFor) dropForsakenCases() {
	for i := range w.goroutines {
		if cases := w.next[i]; len(cases) > 1 && slices.ContainsFunc(cases, func(n int) bool { return !w.forsaken(n) }) {
			w.next[i] = slices.DeleteFunc(cases, w.forsaken)
		}
	}
}

// addHolders makes writers wait for every holder, and readers for a writer inside.
func (w *waitFor) addHolders(queues map[queueKey]int) {
	for i, g := range w.goroutines {
		for j, h := range g.Holds {
			for _, wanted := range []Mode{Exclusive, Shared} {
				if node, ok := queues[queueKey{h.Lock, wanted}]; ok && (wanted == Exclusive || h.Mode == Exclusive) && (!g.Exited || !w.locks[h.Lock].Abandoned) {
					q := &w.queues[node-len(w.goroutines)]
					w.next[node], q.holds = append(w.next[node], i), append(q.holds, &g.Holds[j])
				}
			}
		}
	}
}

// addQueuedWriters makes the readers of a lock with no writer inside wait for
// the writer that has announced itself. Which one that is cannot be seen, and
// does not matter: all wait for the same readers. The oldest stands for them.
func (w *waitFor) addQueuedWriters(queues map[queueKey]int) {
	oldest := map[int]int{}
	for i, g := range w.goroutines {
		if g.Wait == nil || g.Wait.Mode != Exclusive {
			continue
		}
		readers, ok := queues[queueKey{g.Wait.Lock, Shared}]
		if !ok || len(w.next[readers]) > 0 {
			continue
		}
		if best, seen := oldest[readers]; !seen || longestFirst(g, w.goroutines[best]) < 0 {
			oldest[readers] = i
		}
	}
	for readers, writer := range oldest {
		w.next[readers] = []int{writer}
	}
}

// queueAt returns the queue that a node stands for, if it is not a goroutine.
func (w *waitFor) queueAt(node int) (queue, bool) {
	if node < len(w.goroutines) {
		return queue{}, false
	}
	return w.queues[node-len(w.goroutines)], true
}

// need returns how many of a node's successors must be stuck for it to be
// stuck too. More than it has means that it never is.
func (w *waitFor) need(node int) int {
	q, ok := w.queueAt(node)
	all := len(w.next[node])
	switch {
	case !ok:
		return max(all, 1)
	case q.lock.Open, q.lock.HandedOff, w.awaitsTurn(node), q.lock.Kind == Pool && w.permits(node) < q.lock.Capacity:
		return all + 1
	case q.lock.Kind == Pool, q.lock.Kind == Signal:
		return all
	case q.lock.Kind == WaitGroup, q.lock.Abandoned:
		return min(all, 1)
	}
	return 1
}

// awaitsTurn reports whether those who hold a queue's lock only want it again,
// and may have handed it off. That is what correct code with a hand-off looks
// like each time, so it is no more than a stall.
func (w *waitFor) awaitsTurn(node int) bool {
	q, _ := w.queueAt(node)
	again := false
	for i, h := range q.holds {
		if wait := w.goroutines[w.next[node][i]].Wait; wait != nil && (!h.MaybeHandedOff || wait.Lock != h.Lock) {
			return false
		}
		again = again || h.MaybeHandedOff
	}
	return again
}

// permits counts those of a pool's permits whose holder is known.
func (w *waitFor) permits(node int) int {
	n := 0
	for _, holder := range w.next[node] {
		n += 1 + w.goroutines[holder].More
	}
	return n
}

// stuck returns those of the nodes that can never move, even if every other
// node does. It is the greatest fixed point, found by freeing nodes until none
// more can be freed.
func (w *waitFor) stuck(nodes []int) []int {
	// spare is how many stuck successors a node has beyond those it needs.
	spare := make(map[int]int, len(nodes))
	for _, n := range nodes {
		spare[n] = -w.need(n)
	}
	var freed []int
	for _, n := range nodes {
		for _, next := range w.next[n] {
			if _, inside := spare[next]; inside {
				spare[n]++
			}
		}
		if spare[n] < 0 {
			freed = append(freed, n)
		}
	}
	for ; len(freed) > 0; freed = freed[1:] {
		for _, waiter := range w.back[freed[0]] {
			if left, inside := spare[waiter]; inside {
				if spare[waiter]--; left == 0 {
					freed = append(freed, waiter)
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n int) bool { return spare[n] < 0 })
}

// set returns, for every node, whether it is among those given.
func (w *waitFor) set(nodes []int) []bool {
	set := make([]bool, len(w.next))
	for _, n := range nodes {
		set[n] = true
	}
	return set
}
