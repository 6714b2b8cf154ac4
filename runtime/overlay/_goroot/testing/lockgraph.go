package testing

// Package testdeps connects these to the tracker.
var (
	// LockgraphFailed is called when the tests have run, and may fail them.
	LockgraphFailed = func() bool { return false }
	// LockgraphTimedOut is called before the panic of a timeout.
	LockgraphTimedOut = func() {}
)

// LockgraphRunning lists the tests that are running.
func LockgraphRunning() []string { return runningList() }
