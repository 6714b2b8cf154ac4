//go:build !amd64 || !gc || purego || race || lockgraph_off || go1.28

package lock

import "github.com/lockgraph/lockgraph/runtime/internal/track"

// ownFrames is how many frames lie between take and the caller of these, at most.
const ownFrames = 1

// These stand for the assembly in quick_amd64.s.

func lockMutex(c *core)            { c.take(track.Exclusive) }
func unlockMutex(c *core, _ int32) { c.release(track.Exclusive) }
func lockWrite(c *core)            { c.take(track.Write) }
func unlockWrite(c *core, _ int32) { c.release(track.Write) }
func lockRead(c *core)             { c.take(track.Read) }
func unlockRead(c *core, _ int32)  { c.release(track.Read) }
