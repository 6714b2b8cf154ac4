// Package lockgraph starts the tracker in a program that imports it.
package lockgraph

import (
	"debug/lockgraph/internal/agent"
	"debug/lockgraph/internal/attach"
	"debug/lockgraph/internal/schedule"
	"debug/lockgraph/internal/seam"
	"internal/runtime/exithook"
	"runtime"
	"syscall"
)

// Agent acts on the tracker's reports.
var Agent = func() *agent.Agent {
	c := config // in a generated file
	c.Runtime = seam.Runtime{Self: runtime.LockgraphSelf, Lives: runtime.LockgraphLives, Watch: runtime.LockgraphWatch, Parks: runtime.LockgraphParks}
	c.Lookout = agent.Lookout{
		Start: runtime.LockgraphStartLookout, Rest: runtime.LockgraphRest, Glance: runtime.LockgraphGlance,
		Paused: runtime.LockgraphPaused, LastWords: runtime.LockgraphSetLastWords,
	}
	c.Points = schedule.Runtime{Install: runtime.LockgraphSchedule, Sleep: runtime.LockgraphSleep}
	return agent.New(c)
}()

func init() {
	attach.Host(Agent.Start)
	syscall.LockgraphExiting = Agent.Exiting
	// A main that returns does not pass through syscall.Exit.
	exithook.Add(exithook.Hook{F: Agent.Returning})
}
