package attach

import (
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// install is hidden from the race detector, as sync's reading of it is.
//
//go:norace
func install(host *seam.Runtime) {
	records, epoch := track.Host(host)
	seam.Installed = &seam.Hooks{
		Took: took, Tried: tried, Waits: waits, Woke: woke, Releases: releases, Recycles: track.Recycled,
		Records: records, Epoch: epoch,
	}
}

// A side converts to the way in which it is taken.
var (
	_ [track.Exclusive]struct{} = [seam.Mutex]struct{}{}
	_ [track.Write]struct{}     = [seam.Write]struct{}{}
	_ [track.Read]struct{}      = [seam.Read]struct{}{}
)

// Each hook records its own callers: a helper would cost the stack a frame.

// holdFrames is how much of a hold's stack is recorded, with sync's own frame.
const holdFrames = track.LearningDepth + 1

//go:norace
func took(lock unsafe.Pointer, side seam.Side, goroutine int64) {
	g := track.Cached(goroutine)
	h := g.Reserve()
	if h == nil {
		tookCold(lock, side, goroutine)
		return
	}
	here.Nearest(&h.Stack, holdFrames)
	if !g.CommitSync(h, lock, track.Way(side)) {
		g.Settle()
	}
}

//go:noinline
func tookCold(lock unsafe.Pointer, side seam.Side, goroutine int64) {
	var at track.Stack
	here.Nearest(&at, holdFrames+1)
	track.Self(goroutine).Acquired(track.SyncRef(lock), track.Way(side), &at)
}

func tried(lock unsafe.Pointer, side seam.Side, goroutine int64) {
	var at track.Stack
	here.Nearest(&at, holdFrames)
	track.Self(goroutine).Acquired(track.SyncRef(lock), track.Way(side)|track.Try, &at)
}

func waits(lock unsafe.Pointer, side seam.Side, goroutine int64) {
	var at track.Stack
	here.Callers(&at)
	track.Self(goroutine).Wait(track.SyncRef(lock), track.Way(side), &at, nil)
}

func woke(lock unsafe.Pointer, side seam.Side, goroutine int64) {
	var at track.Stack
	here.Nearest(&at, holdFrames)
	g := track.Self(goroutine)
	g.EndWait()
	g.Acquired(track.SyncRef(lock), track.Way(side), &at)
}

//go:norace
func releases(lock unsafe.Pointer, _ seam.Side, goroutine int64) {
	if !track.Cached(goroutine).ReleaseNewestSync(lock) {
		releasesCold(lock, goroutine)
	}
}

//go:noinline
func releasesCold(lock unsafe.Pointer, goroutine int64) {
	track.Self(goroutine).Release(track.SyncRef(lock))
}
