package schedule

import "time"

// A pointID is an index into the points, from one.
type pointID uint16

const (
	none      pointID = 0
	maxPoints         = 1 << 13
	// maxMeanwhile bounds the points that an effect lists.
	maxMeanwhile = 12
)

type point struct {
	place
	// site is its index among those of the schedule, or -1.
	site         int
	sends, recvs int
	// visits counts its own, and latest is the number of its last among all visits.
	visits, latest int
}

// tables is the trace as it is gathered. But for points, each is a cache, in which a
// later entry takes the place of an earlier: a run may lose an order, and never gains one.
type tables struct {
	points [maxPoints]point
	count  pointID
	full   bool

	stacks [1 << 15]stackSlot
	// goroutines has the point that each came to last, and objects the last use of each.
	goroutines [1 << 12]use
	objects    [1 << 12]use
	orders     [1 << 15][2]pointID

	first      int64
	concurrent bool
}

type stackSlot struct {
	stack uint64
	point pointID
}

type use struct {
	object    uintptr
	goroutine int64
	point     pointID
}

type effect struct {
	visit     int
	before    pointID
	meanwhile [maxMeanwhile]pointID
	count     int
}

func slot(key uint64, slots int) int { return int(key * 0x9e3779b97f4a7c15 >> 40 % uint64(slots)) }

//go:norace
func (t *tables) stackSlot(v Visit) *stackSlot { return &t.stacks[slot(v.Stack, len(t.stacks))] }

//go:norace
func (t *tables) intern(p point) pointID {
	for id := pointID(1); id <= t.count; id++ {
		if o := &t.points[id]; o.line == p.line && o.op == p.op && o.path == p.path {
			return id
		}
	}
	if t.full = t.count+1 == maxPoints; t.full {
		return none
	}
	t.count++
	t.points[t.count] = p
	return t.count
}

// arrive counts a visit, and returns the point that its goroutine came to before.
//
//go:norace
func (s *Scheduler) arrive(v Visit, p pointID) (before pointID) {
	s.points[p].visits++
	s.points[p].latest = s.visits
	if s.first == 0 {
		s.first = v.Goroutine
	}
	s.concurrent = s.concurrent || v.Goroutine != s.first
	last := &s.goroutines[slot(uint64(v.Goroutine), len(s.goroutines))]
	if last.goroutine == v.Goroutine {
		before = last.point
	}
	*last = use{goroutine: v.Goroutine, point: p}
	return before
}

// use records the orders that a visit makes, once its delay is over.
//
//go:norace
func (t *tables) use(v Visit, p pointID) {
	for _, object := range v.Objects {
		if object == 0 {
			continue
		}
		last := &t.objects[slot(uint64(object), len(t.objects))]
		if last.object == object && last.goroutine != v.Goroutine {
			t.orders[slot(uint64(last.point)<<16|uint64(p), len(t.orders))] = [2]pointID{last.point, p}
		}
		*last = use{object, v.Goroutine, p}
	}
}

// noteSince lists the points that were visited after a given visit, in the order of their last visits.
//
//go:norace
func (s *Scheduler) noteSince(visit int, e *effect) {
	for ; visit < s.visits && e.count < maxMeanwhile; e.count++ {
		next := none
		for id := pointID(1); id <= s.count; id++ {
			if latest := s.points[id].latest; latest > visit && (next == none || latest < s.points[next].latest) {
				next = id
			}
		}
		e.meanwhile[e.count], visit = next, s.points[next].latest
	}
}

// Trace returns what has been seen so far.
func (s *Scheduler) Trace() Trace {
	t, effects := new(tables), make([]effect, len(s.steps))
	s.copyTo(t, effects)
	trace := Trace{Elapsed: time.Duration(s.clock() - s.started), Concurrent: t.concurrent, Full: t.full}
	for _, p := range t.points[1 : t.count+1] {
		trace.Points = append(trace.Points, Point{Site: p.place.site(), Path: p.path, Visits: p.visits, Sends: p.sends, Recvs: p.recvs})
	}
	for _, o := range t.orders {
		if o[0] != none {
			trace.Orders = append(trace.Orders, [2]int{int(o[0]) - 1, int(o[1]) - 1})
		}
	}
	for _, e := range effects {
		out := Effect{Visit: e.visit, Before: int(e.before) - 1}
		for _, p := range e.meanwhile[:e.count] {
			out.Meanwhile = append(out.Meanwhile, int(p)-1)
		}
		trace.Effects = append(trace.Effects, out)
	}
	return trace
}

//go:norace
func (s *Scheduler) copyTo(t *tables, effects []effect) {
	mu.Lock()
	defer mu.Unlock()
	for id := pointID(1); id <= s.count; id++ {
		t.points[id] = s.points[id]
	}
	t.count, t.full, t.concurrent, t.orders = s.count, s.full, s.concurrent, s.orders
	for i := range s.steps {
		effects[i] = s.steps[i].effect
	}
}
