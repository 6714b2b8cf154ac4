package testdeps

// Only the generated main of a test imports this package. Linking the tracker
// from here, not from testing, lets the packages that it imports have tests of
// their own, and keeps it from go test's vet step, which fails on a directory
// that exists only in an overlay.

import (
	"debug/lockgraph"
	"os"
	"runtime"
	"testing"
)

func init() {
	testing.LockgraphFailed = func(passed bool) bool {
		// A cached result depends on the variables that are read while the tests
		// run, but not on those read during initialisation.
		os.Getenv("LOCKGRAPH")
		return lockgraph.Agent.Failed(passed)
	}
	testing.LockgraphTimedOut = lockgraph.Agent.TimedOut
	testing.LockgraphPanicked = lockgraph.Agent.Dying
	testing.LockgraphFails = lockgraph.Agent.TestFails
	runtime.LockgraphBeginTest("TestMain")
	lockgraph.Agent.SetRunningTests(testing.LockgraphRunning)
}
