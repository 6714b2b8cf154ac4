package attach

import (
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// The tracker's state must fit the room that sync has for it.
var _ [unsafe.Sizeof(seam.State{}) - unsafe.Sizeof(track.Lock{})]byte

// install is hidden from the race detector, as sync's reading of it is.
//
//go:norace
func install() {
	seam.Installed = &seam.Hooks{Took: took, Tried: tried, Waits: waits, Woke: woke, Releases: releases}
}

func wayOf(side seam.Side) track.Way {
	switch side {
	case seam.Write:
		return track.Write
	case seam.Read:
		return track.Read
	}
	return track.Exclusive
}

// Each hook records its own callers: a helper would cost the stack a frame.

func took(state unsafe.Pointer, side seam.Side) {
	var at track.Stack
	here.Callers(&at)
	track.Self(here.ID()).Acquired((*track.Lock)(state), wayOf(side), &at)
}

func tried(state unsafe.Pointer, side seam.Side) {
	var at track.Stack
	here.Callers(&at)
	track.Self(here.ID()).Acquired((*track.Lock)(state), wayOf(side)|track.Try, &at)
}

func waits(state unsafe.Pointer, side seam.Side) {
	var at track.Stack
	here.Callers(&at)
	track.Self(here.ID()).Wait((*track.Lock)(state), wayOf(side), &at, nil)
}

func woke(state unsafe.Pointer, side seam.Side) {
	var at track.Stack
	here.Callers(&at)
	g := track.Self(here.ID())
	g.EndWait()
	g.Acquired((*track.Lock)(state), wayOf(side), &at)
}

func releases(state unsafe.Pointer, side seam.Side) {
	track.Self(here.ID()).Release((*track.Lock)(state), wayOf(side))
}
