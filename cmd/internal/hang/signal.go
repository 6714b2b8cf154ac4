package hang

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A signaller is a goroutine that could wake another, and where it would.
type signaller struct {
	*actor
	at graph.Stack
}

// addSignals adds the waits of holders on channels, WaitGroups and Conds, but
// only those that are part of a deadlock: all who could signal are stuck behind
// the holder. Any other such holder is shown with what it is doing.
func (b *builder) addSignals() {
	waits := b.findSignallers()
	if len(waits) == 0 {
		return
	}
	trial := newBuilder(b.reading, b.scene)
	trial.addWaits(waits)
	inRing := map[graph.GoroutineID]bool{}
	for _, r := range trial.snapshot.Deadlocks() {
		for _, g := range slices.Concat(r.Waiters, r.Holders) {
			inRing[g.ID] = true
		}
	}
	b.addWaits(slices.DeleteFunc(waits, func(w signalWait) bool {
		return !slices.ContainsFunc(w.waiters, func(a *actor) bool { return inRing[a.id] })
	}))
}

// A signalWait is goroutines of one shape, blocked on the same signals, with all who could wake them.
type signalWait struct {
	waiters    []*actor
	signallers []signaller
}

// findSignallers starts at the holders of wanted locks, and goes on to those
// of their signallers that wait for a signal themselves.
func (b *builder) findSignallers() []signalWait {
	var shapes []*infer.Shape
	var pending []*actor
	byShape := map[*infer.Shape][]*actor{}
	for _, a := range b.actors {
		if byShape[a.Shape] = append(byShape[a.Shape], a); len(byShape[a.Shape]) == 1 {
			shapes = append(shapes, a.Shape)
		}
		if slices.ContainsFunc(a.holds, func(h *claim) bool { return len(h.of.waits) > 0 }) {
			pending = append(pending, a)
		}
	}
	var waits []signalWait
	seen := map[*infer.Shape]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		a := pending[0]
		if seen[a.Shape] || len(a.Awaits) == 0 || a.Running() {
			continue
		}
		seen[a.Shape] = true
		if signallers := b.signallers(a.Shape, shapes, byShape); signallers != nil {
			waits = append(waits, signalWait{slices.DeleteFunc(slices.Clone(byShape[a.Shape]), (*actor).Running), signallers})
			for _, s := range signallers {
				pending = append(pending, s.actor)
			}
		}
	}
	return waits
}

// signallers returns who could wake goroutines of the waiting shape. It returns
// nil if for some signal nobody surely would: a timer or a stranger may give that one.
func (b *builder) signallers(waiting *infer.Shape, shapes []*infer.Shape, byShape map[*infer.Shape][]*actor) []signaller {
	var found []signaller
	best := make([]infer.Ability, len(waiting.Awaits))
	for _, shape := range shapes {
		var where graph.Stack
		for i, signal := range waiting.Awaits {
			if ability, at := b.reading.CanSignal(shape, signal); ability != infer.Cannot && shape != waiting {
				best[i], where = max(best[i], ability), at
			}
		}
		for _, a := range byShape[shape] {
			if where != nil || shape == waiting && a.Running() {
				found = append(found, signaller{a, where})
			}
		}
	}
	if slices.Min(best) != infer.Would {
		return nil
	}
	return found
}

func (b *builder) addWaits(waits []signalWait) {
	for _, w := range waits {
		var names []string
		for _, signal := range w.waiters[0].Awaits {
			names = append(names, signal.Name)
		}
		id := b.id(&instance{Lock: infer.Lock{Kind: graph.Signal}})
		b.snapshot.Locks[id-1].Name = strings.Join(names, " or ")
		for _, a := range w.waiters {
			b.entry(a).Wait = &graph.Wait{Lock: id, Stack: a.Calls, For: a.Waited}
		}
		for _, s := range w.signallers {
			g := b.entry(s.actor)
			g.Holds = append(g.Holds, graph.Hold{Lock: id, Stack: s.at, Likely: b.reading.Dump.Cause != dump.Asleep})
		}
	}
}
