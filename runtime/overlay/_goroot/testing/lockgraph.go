package testing

import isync "internal/sync"

// lockgraphBareMutex is a mutex that the tracker does not see.
type lockgraphBareMutex = isync.Mutex

// Package testdeps connects these to the tracker.
var (
	// LockgraphFailed is called when the tests have run, and may fail them.
	LockgraphFailed = func() bool { return false }
	// LockgraphTimedOut is called before the panic of a timeout.
	LockgraphTimedOut = func() {}
	// LockgraphPanicked is called before a test's panic ends the process.
	LockgraphPanicked = func() {}
)

// LockgraphRunning lists the tests that are running.
func LockgraphRunning() []string { return runningList() }
