package lock_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// below calls f under that many frames of its own.
//
//go:noinline
func below(frames int, f func()) {
	if frames == 1 {
		f() // innermost
	} else {
		below(frames-1, f) // outer
	}
}

// A goroutine's first lock takes the slow way, and its later ones the quick way.
// Both must record the true callers, also at the very top of a stack.
func TestHoldRecordsItsCallers(t *testing.T) {
	var m lock.Mutex
	var rw lock.RWMutex
	for _, side := range []struct{ take, release func() }{
		{func() { m.Lock() }, m.Unlock},     // take
		{func() { rw.Lock() }, rw.Unlock},   // take
		{func() { rw.RLock() }, rw.RUnlock}, // take
	} {
		for depth, learning := range map[int]bool{track.NearDepth: false, track.LearningDepth: true} {
			watch(t, lock.LearnOrder(learning))
			receive(t, start(func() {
				for _, frames := range []int{20, 20, 1, 20} {
					below(frames, side.take)
					wantCallers(t, onlyHold(t), frames, depth-1) // Lock itself may have a frame
					side.release()
				}
			}))
		}
	}
}

func onlyHold(t *testing.T) graph.Stack {
	if all := lock.Snapshot().Goroutines; len(all) == 1 && len(all[0].Holds) == 1 {
		return all[0].Holds[0].Stack
	}
	t.Error("want one hold")
	return nil
}

// wantCallers checks a stack that was recorded below that many frames.
func wantCallers(t *testing.T, stack graph.Stack, frames, least int) {
	want := append([]string{"take", "innermost"}, strings.Fields(strings.Repeat("outer ", frames-1))...)
	if len(stack) < min(least, len(want)) {
		t.Errorf("only %d frames: %v", len(stack), stack)
	}
	for i := range stack {
		if got := mark(t, stack[i:]); i < len(want) && got != want[i] || i >= len(want) && got == "outer" {
			t.Errorf("below %d frames, frame %d is wrong: %v", frames, i, stack)
		}
	}
}

func TestOneBugUnderDeepStacksIsReportedOnce(t *testing.T) {
	in := learn(t)
	inLoop := func(locks ...sync.Locker) {
		below(20, func() {
			for _, l := range locks {
				l.Lock()
				defer l.Unlock()
			}
		})
	}
	// Earlier holds move the place at which a goroutine's record must grow.
	for held := range 10 {
		a, b := new(lock.Mutex), new(lock.Mutex)
		for _, pair := range [][]sync.Locker{{a, b}, {b, a}} {
			receive(t, start(func() {
				for range held {
					own := new(lock.Mutex)
					own.Lock()
					defer own.Unlock()
				}
				inLoop(pair...)
			}))
		}
	}
	in.next(graph.Cycle)
}
