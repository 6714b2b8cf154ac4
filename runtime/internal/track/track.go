// Package track keeps the books on locks: who holds them, who waits for them,
// and in what order they have been taken. It serves runtime/lock, runtime/limit
// and the overlay, which do their own blocking and tell it what happens.
//
// # The life of a lock
//
// Take the mutex of a cache entry, e.mu, which is locked under the cache's c.mu.
//
// While it is only locked and unlocked, the tracker knows nothing of it. Lock adds
// a [Hold] to the [Goroutine] record of its caller, with a [Ref] to the lock and a
// few return addresses, and Unlock takes that off. Only the goroutine writes its
// record, with plain stores, so this touches nothing shared.
//
// The lock gets a node, which has its ID and its name, when there is first
// something to remember. A [Lock] points to its node. One of package sync's cannot,
// so a side table finds the node by address. No node points to its lock.
//
// If order is being learned, that happens when e.mu is taken under c.mu. The order
// graph gets an edge from c.mu to e.mu, and is searched for a cycle if the edge
// lies within a strongly connected component. A hash of the nesting goes into a
// cache, so that the next time costs no more than a lookup. Once many entries have
// been locked in the same way, the rest share one approach and get no edge, until
// something is locked under them.
//
// A goroutine that finds e.mu busy lists a wait and sets the alarm, a timer that
// runs the watchdog. If the wait outlasts the grace period, the watchdog takes a
// snapshot of the waiters and has package graph search it for a deadlock, and it
// weighs the evidence that no hand-off explains that. A wait that goes on is a
// stall. Reports pass through the report log, which throttles them, to the reporter.
//
// If another goroutine unlocks e.mu, it finds no hold of its own: a hand-off. It
// cannot edit the taker's record, so it advances the node's epoch, which voids the
// hold there.
//
// If the entry is put in a sync.Pool under the overlay, its node loses its edges.
// If it is dropped, the collector tells the tracker, which forgets the node. And if
// it is dropped while locked, the sweep that follows each collection turns the
// hold's Ref into a weak one, so that the same can happen.
//
// # The race detector
//
// Bookkeeping that synchronized in the detector's sight would hide the user's
// races. So what lock operations touch is guarded by a sys.Mutex, or by nothing,
// and is used only in functions marked go:norace. Those copy it out, and
// ordinary code makes reports and snapshots from the copies.
//
// The package imports only the standard library and its own leaves, and takes
// no lock of package sync except to format a report, because the overlay
// builds it inside GOROOT.
package track

// A Stack is return addresses, innermost first. A zero ends it early.
type Stack = [12]uintptr

// A Way says how a lock is taken: one of the first four values, and maybe Try.
type Way uint8

// The ways.
const (
	// Exclusive is the only side of a mutex.
	Exclusive Way = 0
	// Write and Read are the sides of a reader/writer mutex.
	Write Way = 1
	Read  Way = 2
	// permit is a share of a pool.
	permit Way = 3

	// Try marks a call that cannot hang, because it never waits or because its
	// wait can be broken. It adds no edge into the lock.
	Try Way = 4
)

// Side returns the way without Try.
func (w Way) Side() Way { return w &^ Try }

// mix returns a hash of two words.
func mix(a, b uint64) uint64 {
	a = (a ^ b) * 0x9e3779b97f4a7c15
	return (a ^ a>>32) * 0xd6e8feb86659fd93
}
