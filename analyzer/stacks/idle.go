package stacks

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// Framework reports whether it is package testing that waits, as for a test to end. That is never the cause of a hang.
func (w *Await) Framework() bool {
	return len(w.Stack) > 0 && w.shape.example.Stack[w.frame].Package() == "testing"
}

// Idle reports whether the goroutine is parked for more work, or for the end of
// the program, so that it is no fault if neither comes. This is a guess by the
// form of the wait, and it only ever hides a report.
func (w *Await) Idle() bool {
	s := w.shape
	switch {
	case !slices.ContainsFunc(s.example.Stack, isUsers) || w.Framework():
		return true
	case s.Test || s.Serves:
		return false
	case w.Forever:
		return true
	case w.Nil:
		return s.example.ID == 1 && w.outermost() || len(w.Cases()) > 0 && w.Cases()[0].inner.Endless()
	case len(w.ops) == 0:
		return false
	case slices.ContainsFunc(w.Cases(), func(c *Case) bool { return !c.listens() }):
		return w.generates()
	}
	return w.looped() || !w.Asked() && !slices.ContainsFunc(w.Cases(), func(c *Case) bool { return !w.watches(c) })
}

func (c *Case) listens() bool {
	return c.inner.Verb == signals.Sleep || c.inner.Verb == signals.Receive && !c.Spent() && (c.inner.Open != signals.Shut || !c.inner.Pool())
}

// maxFetching is how many calls may lie between a worker's loop and its wait for the next job.
const maxFetching = 3

// looped reports whether the wait is the first of each turn of a loop.
func (w *Await) looped() bool {
	frames := slices.DeleteFunc(slices.Clone(w.shape.frames[w.frame:]), func(a *activation) bool { return a == nil })
	for _, a := range frames[:min(len(frames), maxFetching+1)] {
		if len(a.ops) == 0 {
			continue
		}
		op := a.ops[0]
		looped := op.Looped()
		for i := range op.Index {
			if earlier := &a.fn.Ops[i]; earlier.Comm != nil && earlier.Comm.Blocks && earlier.Site != op.Site && (!looped || op.Precedes(earlier)) && earlier.Precedes(op) {
				return false
			}
		}
		if looped || a.fn.LoopBody {
			return true
		}
	}
	return false
}

// generates reports whether the wait is the only one of a loop that sends for ever, or until it is told to stop.
func (w *Await) generates() bool {
	op := w.ops[0]
	other := func(o alias.Op) bool { return o.Comm != nil && o.Comm.Blocks && o.Site != op.Site }
	ends := slices.ContainsFunc(op.Func.Blocks, func(next []int) bool { return len(next) == 0 })
	return op.Comm != nil && op.Looped() && !slices.ContainsFunc(op.Func.Ops, other) && (!ends || len(w.ops) > 1)
}

// watches reports whether the case is for a shutdown that nobody has asked for: nothing signals it, or a
// context does, or the goroutine has nothing else to do than wait for a close that is no worker's last word.
func (w *Await) watches(c *Case) bool {
	return !slices.ContainsFunc(c.inner.Shown(), func(a *signals.Act) bool {
		return a.Verb != signals.Cancel && (a.Verb != signals.Close && w.shape.example.ID != 1 || !w.outermost() && w.shape.example.ID != 1 || isWorker(a.Func))
	})
}

func (w *Await) outermost() bool { return len(w.Stack) == 1 }

// isWorker reports whether a go statement starts f, or a function that defers it.
func isWorker(f *alias.Func) bool {
	starts := func(op *alias.Op) bool { return op.Async || op.Role() == known.GroupGo }
	return slices.ContainsFunc(f.Callers, func(op *alias.Op) bool {
		return starts(op) || op.Deferred && slices.ContainsFunc(op.Func.Callers, starts)
	})
}

// Asked reports whether the waiting function has sent, closed or cancelled something first, and so expects an answer.
func (w *Await) Asked() bool {
	if len(w.ops) == 0 {
		return false
	}
	wait := w.ops[0]
	for i := range wait.Index {
		op := &wait.Func.Ops[i]
		if asks := op.Kind == outline.Send || op.Kind == outline.Close || len(op.Cancels) > 0; asks && !op.Deferred && op.Precedes(wait) {
			return true
		}
	}
	return false
}
