package provoke

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

const (
	// shrinkFor bounds the shrinking of one hang, beyond the run that is then under way.
	shrinkFor = 20 * time.Second
	// attempts is how often the final schedule is tried.
	attempts = 5
	// A simpler schedule must hang twice in a row, and noToss times to show that no select's choice matters.
	twice, noToss = 2, 6
	// patient is how long a step waits for a point that is known to come.
	patient = 2 * time.Second
)

// shrinkAll works on one hang at a time, so that each has a quiet machine.
func (s *search) shrinkAll(ctx context.Context) {
	for i, h := range s.hangs {
		end := time.Now().Add(shrinkFor)
		shrinker{h, func(steps []overlay.Step) trial {
			if ctx.Err() != nil || time.Now().After(end) {
				return trial{cut: true}
			}
			s.progress.Show(fmt.Sprintf("shrinking hang %d of %d", i+1, len(s.hangs)))
			plan := h.test.plan(steps)
			plan.Brief = true
			return s.try(ctx, h.test, plan)
		}}.shrink()
	}
}

// A shrinker makes a hang's schedule smaller, and less dependent on the speed of the machine.
type shrinker struct {
	*hang
	try func([]overlay.Step) trial
}

func (k shrinker) shrink() {
	// Steps that wait for one another may do nothing that one of them, given longer, would not.
	for i, all := 0, k.witness.steps; len(all) > 1 && i < len(all); i++ {
		alone := all[i]
		if alone.For = max(alone.For, maxDelay/time.Duration(alone.Times)); k.adopt([]overlay.Step{alone}, twice) {
			break
		}
	}
	for i := len(k.witness.steps) - 1; i >= 0; i-- {
		k.adopt(slices.Delete(slices.Clone(k.witness.steps), i, i+1), twice)
	}
	for i := range k.witness.steps {
		k.simplify(i)
		k.settleChoice(i)
	}
	for range attempts {
		if tr := k.try(k.witness.steps); !tr.cut {
			if k.attempts++; k.isIn(tr) {
				k.repeated++
			}
		}
	}
}

// edit adopts the schedule with one step changed.
func (k shrinker) edit(i, runs int, change func(*overlay.Step)) bool {
	steps := slices.Clone(k.witness.steps)
	change(&steps[i])
	return k.adopt(steps, runs)
}

// settleChoice has a delayed select prefer a case if, and only if, that matters.
// The delay may make several cases ready, and so leave the hang to a toss.
func (k shrinker) settleChoice(i int) {
	step, cases := k.witness.steps[i], 0
	for _, p := range k.witness.Points {
		if p.Site == step.At {
			cases = p.Sends + p.Recvs
		}
	}
	for prefer := 0; cases > 1 && prefer <= cases; prefer++ {
		if k.edit(i, noToss, func(s *overlay.Step) { s.Prefer = prefer }) || step.Prefer > 0 {
			return
		}
	}
}

// simplify drops the visits that a step can do without. Then it has the
// step wait for the first point that is enough, in place of a length of time.
func (k shrinker) simplify(i int) {
	step := func() overlay.Step { return k.witness.steps[i] }
	edit := func(change func(*overlay.Step)) bool { return k.edit(i, twice, change) }
	if visit := k.witness.Effects[i].Visit; step().Times > 1 && visit > 0 {
		_ = edit(func(s *overlay.Step) { s.From, s.Times = visit, 1 }) || visit > step().From && edit(func(s *overlay.Step) { s.Times = 1 })
	}
	if step().Times > 1 || len(step().Until) > 0 && edit(func(s *overlay.Step) { s.For = patient }) {
		return
	}
	seen := k.witness
	for _, p := range seen.Effects[i].Meanwhile {
		if edit(func(s *overlay.Step) { s.Until, s.For = []overlay.Site{seen.Points[p].Site}, patient }) {
			return
		}
	}
}

// adopt takes a schedule that hangs in so many runs in a row.
func (k shrinker) adopt(steps []overlay.Step, runs int) bool {
	var tr trial
	for range runs {
		if tr = k.try(steps); !k.isIn(tr) {
			return false
		}
	}
	k.witness = tr
	return true
}
