// Package lockgraph starts the tracker in a program that imports it.
package lockgraph

import (
	"debug/lockgraph/internal/agent"
	"debug/lockgraph/internal/attach"
	"internal/runtime/exithook"
	"syscall"
)

// Agent acts on the tracker's reports. Its config is in a generated file.
var Agent = agent.New(config)

func init() {
	attach.Host(Agent.Start)
	syscall.LockgraphExiting = Agent.Exiting
	// A main that returns does not pass through syscall.Exit.
	exithook.Add(exithook.Hook{F: Agent.Returning})
}
