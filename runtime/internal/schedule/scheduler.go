package schedule

// The race detector must not see the scheduler order goroutines, or it would miss the races
// that a schedule brings out. So all that is shared lies in arrays, under a [sys.Mutex].

import (
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A Visit is a goroutine's arrival at an operation.
type Visit = struct {
	Op        uint8
	Goroutine int64
	// Stack is a hash of the innermost calls.
	Stack uint64
	// Objects has the addresses of what it uses, and zeros.
	Objects      [8]uintptr
	Sends, Recvs int
}

// A Runtime is what the overlay adds to package runtime for a [Scheduler].
type Runtime struct {
	// Install has a function called before each operation. It returns a [Step]'s Prefer.
	Install func(func(Visit) int)
	// Sleep takes real time, also in a synctest bubble.
	Sleep func(ns int64)
}

// A Scheduler carries out a schedule, and traces the run.
type Scheduler struct {
	sleep func(ns int64)
	clock func() int64
	// locate finds the point of the calling goroutine.
	locate func(Op) (place, bool)

	steps []step
	// sites lists those that the steps name.
	sites []siteState
	tables

	started int64
	// visits counts those to every point.
	visits int
	// delayed counts the goroutines in a delay, and released is when the last came out of one.
	delayed  int
	released int64
	lifted   bool
}

var mu sys.Mutex

// A step refers to sites by their index.
type step struct {
	Step
	at     int
	until  []int
	effect effect
}

type siteState struct {
	Site
	visits, delayed int
}

// New returns a scheduler that ignores the files for which standard is true.
func New(steps []Step, r Runtime, standard func(file string) bool) *Scheduler {
	s := &Scheduler{sleep: r.Sleep, clock: sys.Now, started: sys.Now()}
	s.locate = func(op Op) (place, bool) { return locate(op, standard) }
	for _, st := range steps {
		compiled := step{Step: st, at: s.addSite(st.At)}
		for _, site := range st.Until {
			compiled.until = append(compiled.until, s.addSite(site))
		}
		s.steps = append(s.steps, compiled)
	}
	r.Install(s.visit)
	return s
}

func (s *Scheduler) addSite(site Site) int {
	if i := s.siteIndex(site); i >= 0 {
		return i
	}
	s.sites = append(s.sites, siteState{Site: site})
	return len(s.sites) - 1
}

func (s *Scheduler) siteIndex(site Site) int {
	return slices.IndexFunc(s.names(), func(o Site) bool { return o == site })
}

//go:norace
func (s *Scheduler) names() []Site {
	names := make([]Site, len(s.sites))
	for i := range s.sites {
		names[i] = s.sites[i].Site
	}
	return names
}

//go:norace
func (s *Scheduler) visit(v Visit) (prefer int) {
	mu.Lock()
	defer mu.Unlock()
	p := s.pointOf(v)
	if p == none {
		return 0
	}
	s.visits++
	before := s.arrive(v, p)
	if site := s.points[p].site; site >= 0 {
		s.sites[site].visits++
		visit := s.sites[site].visits
		for i := range s.steps {
			if st := &s.steps[i]; st.at == site && visit >= st.From && visit-st.From < st.Times && !s.lifted {
				s.delay(st, effect{visit: visit, before: before})
				prefer = max(prefer, st.Prefer)
			}
		}
	}
	s.use(v, p)
	return prefer
}

// pointOf gives up the mutex while it looks at a stack that is new.
//
//go:norace
func (s *Scheduler) pointOf(v Visit) pointID {
	if slot := s.stackSlot(v); slot.stack == v.Stack {
		return slot.point
	}
	mu.Unlock()
	at, found := s.locate(Op(v.Op))
	site := -1
	if found {
		site = s.siteIndex(at.site())
	}
	mu.Lock()
	p := none
	if found {
		p = s.intern(point{place: at, site: site, sends: v.Sends, recvs: v.Recvs})
	}
	*s.stackSlot(v) = stackSlot{v.Stack, p}
	return p
}

const (
	// poll is how often a delayed goroutine looks at what the others have done.
	poll = 500 * time.Microsecond
	// quiet is how long no point must be visited, for those that a delay has waited for to have run their course.
	quiet = 2 * time.Millisecond
	// linger bounds the wait for that.
	linger = 20 * time.Millisecond
)

// delay gives up the mutex while it sleeps.
//
//go:norace
func (s *Scheduler) delay(st *step, e effect) {
	awaited := make([]int, len(st.until)) // the visits at which each will have been met
	for i, u := range st.until {
		if s.sites[u].delayed == 0 { // Whoever is delayed there has come already.
			awaited[i] = s.sites[u].visits + 1
		}
	}
	s.delayed++
	s.sites[st.at].delayed++
	began, now := s.visits, s.clock()
	end, calm, seen := now+int64(st.For), int64(0), s.visits
	for ; now < end && !s.lifted && (calm == 0 || now < calm); now = s.clock() {
		mu.Unlock()
		s.sleep(min(int64(poll), end-now))
		mu.Lock()
		if calm == 0 && s.met(st, awaited) {
			end, calm = min(end, s.clock()+int64(linger)), s.clock()+int64(quiet)
		} else if calm != 0 && s.visits != seen {
			calm = s.clock() + int64(quiet)
		}
		seen = s.visits
	}
	s.delayed--
	s.sites[st.at].delayed--
	if st.For > 0 {
		s.released = now
	}
	if s.noteSince(began, &e); e.count > 0 || st.effect.count == 0 {
		st.effect = e
	}
}

//go:norace
func (s *Scheduler) met(st *step, awaited []int) bool {
	for i, u := range st.until {
		if s.sites[u].visits < awaited[i] {
			return false
		}
	}
	return len(awaited) > 0
}

// Lift ends every delay, now and to come. It returns when the last one has ended,
// with the time since then; delayed is false if there never was one.
//
//go:norace
func (s *Scheduler) Lift() (since time.Duration, delayed bool) {
	mu.Lock()
	defer mu.Unlock()
	for s.lifted = true; s.delayed > 0; {
		mu.Unlock()
		s.sleep(int64(poll))
		mu.Lock()
	}
	return time.Duration(s.clock() - s.released), s.released != 0
}
