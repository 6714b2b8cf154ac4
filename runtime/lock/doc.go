// Package lock has drop-in replacements for sync's Mutex and RWMutex that report
// deadlocks, and are cheap enough to leave on in production.
//
// When goroutines wait for one another, a report on standard error says what
// each holds, where it took it, and where it waits. They then go on waiting, as
// they would with sync. A long wait without a cycle is reported as a stall.
// [Snapshot] gives the same picture on demand.
//
// To avoid deadlocks, take several locks through [InOrder]. To find those that
// have not happened yet, turn on [LearnOrder]. To recover from them, use
// [Mutex.LockContext] and [Retry].
//
// Settings come from [Configure], or from the environment variable LOCKGRAPH:
//
//	LOCKGRAPH=order=1,stall=10s
//
// The build tag lockgraph_off compiles tracking out. The API still works, but
// nothing is reported and no wait ends with [ErrDeadlock].
package lock
