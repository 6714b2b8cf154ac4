package provoke

// This file draws schedules without a suspicion. It takes from PCT that a hang needs
// only a few long delays at the right visits, from GoPie that the order of two uses of one
// object is what to reverse and to count as new, and from GFuzz the choice of a select's case.

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// maxSteps bounds a schedule.
const maxSteps = 4

// explore draws one step, and adds it to a schedule that reaches its point, or has been fruitful.
func (s *search) explore(t *test) []overlay.Step {
	p := s.leastTried(t)
	base := p.via
	if base == nil && len(t.fruitful) > 0 && t.rand.IntN(p.tries+2) >= 2 { // Single steps come first.
		base = t.fruitful[t.rand.IntN(len(t.fruitful))]
	}
	moves := movesAt(p)
	step := moves[p.tries%len(moves)](t, p)
	p.tries++
	s.tries[p.Site]++
	return append(slices.Clone(base[:min(len(base), maxSteps-1)]), step)
}

// leastTried picks the point that has had the fewest schedules for its promise. Those under other tests count for less.
func (s *search) leastTried(t *test) (best *point) {
	least := math.Inf(1)
	for _, p := range t.points {
		if tried := (float64(p.tries) + float64(s.tries[p.Site])/4 + t.rand.Float64()) / s.promise(p); tried < least {
			best, least = p, tried
		}
	}
	return best
}

// promise favours the user's own code, and objects that goroutines share.
func (s *search) promise(p *point) float64 {
	promise := 1.0
	if strings.HasSuffix(p.File, "_test.go") || !strings.HasPrefix(filepath.FromSlash(p.Path), s.home) {
		promise /= 3
	}
	if len(p.next)+len(p.prior) == 0 {
		promise /= 2
	}
	return promise
}

// A move makes a step at a point.
type move func(*test, *point) overlay.Step

func movesAt(p *point) []move {
	moves := []move{delayOne}
	if p.Visits > 1 {
		moves = append(moves, delayMany, delayOne)
	}
	if len(p.unreversed()) > 0 {
		moves = append(moves, reverse)
	}
	if p.Sends+p.Recvs > 1 {
		moves = append(moves, choose)
	}
	return moves
}

// delayOne takes the first visit, then the last, since a start and a shutdown are raced most, and then any.
func delayOne(t *test, p *point) overlay.Step {
	step := overlay.Step{At: p.Site, From: 1, Times: 1, For: t.long()}
	switch {
	case p.tries == 0:
	case p.tries == 2 && p.Visits > 1:
		step.From = p.Visits
	default:
		step.From, step.For = 1+t.rand.IntN(p.Visits), t.anyDelay()
	}
	return step
}

// delayMany keeps a loop in one window for nearly all its time, for whoever comes by.
func delayMany(t *test, p *point) overlay.Step {
	return t.spread(p, min(t.anyDelay(), max(maxDelay/time.Duration(p.Visits), shortest)))
}

// reverse holds back the first of two uses of an object until the second has come.
func reverse(t *test, p *point) overlay.Step {
	later := p.unreversed()
	step := t.spread(p, t.long())
	step.Until = []overlay.Site{later[t.rand.IntN(len(later))].Site}
	return step
}

// choose gives more of a select's cases time to become ready, and picks among them.
func choose(t *test, p *point) overlay.Step {
	step := delayMany(t, p)
	step.Prefer = 1 + t.rand.IntN(p.Sends+p.Recvs)
	return step
}

// spread delays as many visits as maxDelay has room for: the first, the last, or some between.
func (t *test) spread(p *point, each time.Duration) overlay.Step {
	// Under delay, a loop may go round more often than it did.
	step := overlay.Step{At: p.Site, From: 1, Times: min(int(maxDelay/each), 2*p.Visits), For: each}
	if spare := p.Visits - step.Times; spare > 0 {
		step.From += []int{0, spare, t.rand.IntN(spare)}[t.rand.IntN(3)]
	}
	return step
}

// anyDelay draws a length of which every order of magnitude is as likely.
func (t *test) anyDelay() time.Duration {
	most := min(2*t.long(), maxDelay)
	return time.Duration(float64(shortest) * math.Pow(float64(most/shortest), t.rand.Float64())).Round(shortest)
}
