package provoke

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/gocmd"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// A test is one top-level test, with all that its runs have shown.
type test struct {
	binary        gocmd.TestBinary
	name, pattern string

	state state
	// alone says that it has failed beside other runs, so that it gets the machine to itself.
	alone bool
	// calm is how long it takes with no delay.
	calm time.Duration

	points []*point
	bySite map[overlay.Site]*point
	// fruitful holds the schedules that have led to a new point or order.
	fruitful [][]overlay.Step
	rand     *rand.Rand

	// charged is the time that it has been given to explore, and cpu and wall are what all its runs took.
	charged, cpu, wall time.Duration
	// failure is the first run that went wrong without a hang, and failures counts them.
	failure  *trial
	failures int
}

// A state is how far a test has come.
type state int

const (
	fresh      state = iota // It has had no calm run.
	calming                 // Its calm run is under way.
	ready                   // It can be given schedules.
	sequential              // At most one goroutine of it comes to a scheduling point.
	broken                  // It fails with no delay.
	hung                    // A hang of it can be repeated, which would mask any other.
)

// A point is a scheduling point of one test.
type point struct {
	overlay.Point
	// via is the schedule under which it was first reached.
	via []overlay.Step
	// next lists the points that another goroutine has come to after it, with the same object, and prior the reverse.
	next, prior []*point
	// tries counts the schedules that were drawn for it.
	tries int
}

// learn adds a run's points and orders, and reports whether any is new.
func (t *test) learn(tr trial) (novel bool) {
	if t.bySite == nil {
		t.bySite = map[overlay.Site]*point{}
	}
	for _, p := range tr.Points {
		if t.bySite[p.Site] == nil {
			t.bySite[p.Site], novel = &point{Point: p, via: tr.steps}, true
			t.points = append(t.points, t.bySite[p.Site])
		}
	}
	for _, order := range tr.Orders {
		first, then := t.bySite[tr.Points[order[0]].Site], t.bySite[tr.Points[order[1]].Site]
		if !slices.Contains(first.next, then) {
			first.next, then.prior, novel = append(first.next, then), append(then.prior, first), true
		}
	}
	return novel
}

// unreversed returns the points that have come after p, and never before it.
func (p *point) unreversed() []*point {
	return slices.DeleteFunc(slices.Clone(p.next), func(q *point) bool { return slices.Contains(p.prior, q) })
}

const (
	// maxDelay bounds what one step may add to a run. Many tests give up after a second.
	maxDelay = 600 * time.Millisecond
	// shortest is about the least for which a goroutine can sleep.
	shortest = time.Millisecond
)

// long is a delay in which the rest of the test can run its course, if that does not take long.
func (t *test) long() time.Duration {
	return min(t.calm+t.calm/4+20*time.Millisecond, maxDelay).Round(shortest)
}

// expected is how long a run under a schedule should take at most.
func (t *test) expected(steps []overlay.Step) time.Duration {
	total := t.calm
	for _, s := range steps {
		total += time.Duration(s.Times) * s.For
	}
	return total
}

func (t *test) plan(steps []overlay.Step) overlay.Plan {
	if t.calm == 0 {
		return overlay.Plan{Steps: steps}
	}
	return overlay.Plan{Steps: steps, Deadline: t.expected(steps) + 2*t.calm + time.Second}
}

// slotsPerCore is how many runs that mostly sleep may share a core.
const slotsPerCore = 4

// slots is the share of the machine that a run of the test takes.
func (t *test) slots(capacity int) int {
	if t.alone {
		return capacity
	}
	busy := cmp.Or(float64(t.cpu), 1) / cmp.Or(float64(t.wall), 2)
	return min(max(int(busy*slotsPerCore+0.5), 1), capacity)
}
