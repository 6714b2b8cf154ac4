package testing

import (
	isync "internal/sync"
	"io"
)

// lockgraphBareMutex is a mutex that the tracker does not see.
type lockgraphBareMutex = isync.Mutex

// Package testdeps connects these to the tracker.
var (
	// LockgraphFailed is called when the tests have run, and may fail them.
	LockgraphFailed = func(passed bool) bool { return false }
	// LockgraphTimedOut is called before the panic of a timeout.
	LockgraphTimedOut = func() {}
	// LockgraphPanicked is called before a test's panic ends the process.
	LockgraphPanicked = func() {}
	// LockgraphFails is called as a test is marked as failed, and may add to its log.
	LockgraphFails = func(test string, log io.Writer) {}
)

// LockgraphRunning lists the tests that are running.
func LockgraphRunning() []string { return runningList() }

func (c *common) lockgraphFail() {
	if c.o != nil {
		LockgraphFails(c.name, c.o)
	}
}
