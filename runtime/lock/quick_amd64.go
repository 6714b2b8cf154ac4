//go:build gc && !purego && !race && !lockgraph_off && !go1.28

package lock

import (
	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// These are take and release for the usual case, in assembly. Go cannot tell
// which goroutine is running, or who called, without a call for each, and that
// doubles the cost. Whatever is unusual they pass to the functions below, by a
// jump, so an unlock has a spare parameter in which to pass on the lock's word.
//
// They read the runtime's write barrier flag and rely on when it changes, which
// nothing can check as they run. So they are built only for the releases that they
// have been tested on, and a later one takes the Go code.

func lockMutex(c *core)
func unlockMutex(c *core, spare int32)
func lockWrite(c *core)
func unlockWrite(c *core, spare int32)
func lockRead(c *core)
func unlockRead(c *core, spare int32)

// ownFrames is how many frames lie between take and the caller of these, at most.
const ownFrames = 2

// The assembly reads these, so no initializer in this package may take a lock.
var (
	idOffset          = here.IDOffset()
	records, learning = track.Globals()
)

// What the assembly needs of package track, by way of go_asm.h.
const (
	recentMask   = track.RecentMask
	recordKey    = track.RecordKey
	recordCount  = track.RecordCount
	recordHolds  = track.RecordHolds
	recordGroup  = track.RecordGroup
	recordInline = track.RecordInline
	holdSize     = track.HoldSize
	holdLock     = track.HoldLock
	holdEpoch    = track.HoldEpoch
	holdWay      = track.HoldWay
	holdGroup    = track.HoldGroup
	holdSeen     = track.HoldSeen
	holdStack    = track.HoldStack
	anchorNode   = track.AnchorNode
	nodeEpoch    = track.NodeEpoch
	wayExclusive = track.Exclusive
	wayWrite     = track.Write
	wayRead      = track.Read
)

// It is written for these depths, and stores a hold's stamp as one word, and its
// stack in aligned pairs.
var (
	_ [3]struct{} = [track.NearDepth]struct{}{}
	_ [8]struct{} = [track.LearningDepth]struct{}{}
	_ [8]struct{} = [holdStack - holdEpoch]struct{}{}
	_ [0]struct{} = [(recordInline | holdSize | holdStack) % 16]struct{}{}
)

// Where the assembly goes if it has changed nothing.

func takeMutex(c *core)    { c.take(track.Exclusive) }
func releaseMutex(c *core) { c.release(track.Exclusive) }
func takeWrite(c *core)    { c.take(track.Write) }
func releaseWrite(c *core) { c.release(track.Write) }
func takeRead(c *core)     { c.take(track.Read) }
func releaseRead(c *core)  { c.release(track.Read) }

// Where it goes from halfway.

// metReaders goes on from a writer that has the exclusive word alone.
func metReaders(c *core) {
	c.disown()
	c.take(track.Write)
}

// metWriter goes on from a reader that has entered, and may not stay.
func metWriter(c *core) {
	c.contend(track.Read)
	c.record(track.Read)
}

func settle(g *track.Goroutine)   { g.Settle() }
func readersWait(c *core)         { c.unwrite() }
func disowned(c *core, now int32) { c.disownSlow(now) }
func left(c *core, now int32)     { c.leaveSlow(now) }

// Linters do not read assembly, and would call these unused.
var (
	_       = [...]func(*core){takeMutex, releaseMutex, takeWrite, releaseWrite, takeRead, releaseRead, metReaders, metWriter, readersWait}
	_, _, _ = settle, disowned, left
	_, _, _ = idOffset, records, learning
)
