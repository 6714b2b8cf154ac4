// Package track keeps the books on locks: who holds them, who waits for them,
// and in what order they have been taken. It serves runtime/lock, runtime/limit
// and the overlay, which do their own blocking and tell it what happens.
//
// Each goroutine lists its holds in a [Goroutine] record that only it writes,
// with plain stores, so that an uncontended lock touches nothing shared. All
// searching is left to the watchdog, a timer that is set only while somebody
// waits, and to the first sighting of an edge of the order graph.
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
