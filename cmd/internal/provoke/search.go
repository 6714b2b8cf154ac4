package provoke

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// A search decides what runs next. Only its own goroutine touches it.
type search struct {
	tests      []*test
	suspicions []*suspicion
	// unread says why the analyzer's suspicions may be incomplete.
	unread error
	try    tryFunc
	// home is the directory of the user's own code.
	home     string
	failFast bool
	progress *cli.Progress

	// capacity is the slots of the machine. Processes, unless zero, bounds the runs at one time.
	capacity, processes int
	// urgent holds the jobs that go before any other.
	urgent []job
	// spent is the time that each purpose has been given.
	spent [purposes]time.Duration
	// tries counts the schedules drawn for each site, in any test.
	tries map[overlay.Site]int

	hangs []*hang
	runs  int
	// full says that a run had more points than it could trace.
	full    bool
	elapsed time.Duration
	// remarks tell what a replay has made of its sites.
	remarks []string
}

// A purpose is why a test is run.
type purpose int

const (
	aiming purpose = iota
	learning
	exploring
	confirming
	purposes
)

// A job is one run to be made.
type job struct {
	test      *test
	purpose   purpose
	steps     []overlay.Step
	suspicion *suspicion // that it aims at
	hang      *hang      // that it is to confirm
	slots     int
}

func newSearch(tests []*test, try tryFunc, seed uint64, cores int) *search {
	for _, t := range tests {
		t.rand = rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(t.binary.ImportPath+t.name)))))
	}
	// If time runs out before every test has had its calm run, another seed gets to others.
	tests = slices.Clone(tests)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(tests), func(i, j int) { tests[i], tests[j] = tests[j], tests[i] })
	return &search{tests: tests, try: try, capacity: cores * slotsPerCore, tries: map[overlay.Site]int{}}
}

// search keeps the machine busy until the time is up, or no test is left to try.
func (s *search) search(ctx context.Context, budget time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	type done struct {
		job
		trial
	}
	results, began := make(chan done), time.Now()
	redraw := time.Tick(time.Second / 4)
	var next job
	for running, used := 0, 0; ; {
		if next.test == nil && ctx.Err() == nil {
			next = s.next()
		}
		if j := next; j.test != nil && ctx.Err() == nil && used+j.slots <= s.capacity && (s.processes == 0 || running < s.processes) {
			running, used, next = running+1, used+j.slots, job{}
			plan := j.test.plan(j.steps)
			plan.Brief = j.purpose == confirming
			go func() { results <- done{j, s.try(ctx, j.test, plan)} }()
			continue
		}
		if s.elapsed = time.Since(began); running == 0 {
			return
		}
		select {
		case d := <-results:
			running, used = running-1, used-d.slots
			if s.record(d.job, d.trial); s.failFast && slices.ContainsFunc(s.hangs, func(h *hang) bool { return h.confirmed }) {
				cancel()
			}
		case <-redraw:
			s.progress.Show(fmt.Sprintf("%v of %v: %s, %s", s.elapsed.Round(time.Second), budget, report.Count(s.runs, "run"), report.Count(len(s.hangs), "hang")))
		}
	}
}

// shares is how the time is divided while there is work of each kind.
var shares = [purposes]time.Duration{aiming: 3, learning: 2, exploring: 1}

// next returns the zero job if there is nothing to do until a run ends.
func (s *search) next() (j job) {
	if len(s.urgent) > 0 {
		j, s.urgent = s.urgent[0], s.urgent[1:]
	}
	order := []purpose{aiming, learning, exploring}
	slices.SortStableFunc(order, func(a, b purpose) int { return cmp.Compare(s.spent[a]/shares[a], s.spent[b]/shares[b]) })
	for i := 0; j.test == nil && i < len(order) && (!s.failFast || len(s.hangs) == 0); i++ {
		j = [...]func() job{aiming: s.nextAim, learning: s.nextCalm, exploring: s.nextExploration}[order[i]]()
	}
	if j.test != nil {
		j.slots = j.test.slots(s.capacity)
		s.spent[j.purpose] += j.test.expected(j.steps) // A calm run is charged when it has ended.
	}
	return j
}

func (s *search) nextAim() (j job) {
	var least *suspicion
	for _, u := range s.suspicions {
		u.aims = slices.DeleteFunc(u.aims, func(j job) bool { return u.reproduced || j.test.state == hung && u.started >= maxAims })
		if len(u.aims) > 0 && (least == nil || u.started < least.started) {
			least = u
		}
	}
	if least != nil {
		j, least.aims = least.aims[0], least.aims[1:]
		least.started++
	}
	return j
}

func (s *search) nextCalm() job {
	i := slices.IndexFunc(s.tests, func(t *test) bool { return t.state == fresh })
	if i < 0 {
		return job{}
	}
	s.tests[i].state = calming
	return job{test: s.tests[i], purpose: learning}
}

// startCost is about what a process takes to start and end.
const startCost = 10 * time.Millisecond

// nextExploration shares the time among the tests, with more for those that have more points.
func (s *search) nextExploration() job {
	var least *test
	had := func(t *test) float64 { return float64(t.charged) / math.Sqrt(float64(len(t.points))) }
	for _, t := range s.tests {
		if t.state == ready && (least == nil || had(t) < had(least)) {
			least = t
		}
	}
	if least == nil {
		return job{}
	}
	steps := s.explore(least)
	least.charged += least.calm + startCost
	return job{test: least, purpose: exploring, steps: steps}
}

func (s *search) record(j job, tr trial) {
	if tr.cut {
		return
	}
	t := j.test
	s.runs, s.full = s.runs+1, s.full || tr.Full
	t.cpu, t.wall = t.cpu+tr.cpu, t.wall+tr.wall
	if j.suspicion != nil {
		j.suspicion.tries++
	}
	if j.purpose == exploring {
		t.charged += max(tr.wall-t.calm-startCost, 0)
	}
	if t.learn(tr) && len(j.steps) > 0 && !tr.failed {
		t.fruitful = append(t.fruitful, j.steps)
	}
	if j.purpose == confirming {
		s.confirm(j.hang, tr)
	}
	switch {
	case j.purpose == confirming && j.hang.confirmed:
	case tr.Hung && j.purpose != confirming:
		s.found(t, tr)
	case t.state == calming && len(j.steps) == 0:
		s.recordCalm(t, tr)
	case tr.Hung:
	case tr.failed && !t.alone && tr.undelayed(): // It may have lost a port or a file to another run.
		t.alone = true
	case tr.failed && (j.slots == s.capacity || !tr.undelayed()):
		t.noteFailure(tr)
	}
	s.suspectPredictions(t, tr)
}

func (s *search) recordCalm(t *test, tr trial) {
	s.spent[learning] += tr.wall
	switch {
	case tr.failed && !t.alone: // It may have lost a port or a file to another run.
		t.alone = true
		s.urgent = append(s.urgent, job{test: t, purpose: learning})
		return
	case tr.failed:
		t.state = broken
		t.noteFailure(tr)
	case tr.Concurrent:
		t.state, t.calm = ready, max(tr.Elapsed, 1)
	default:
		t.state = sequential
	}
	s.offer(t)
}

func (s *search) offer(t *test) {
	for _, u := range s.suspicions {
		u.offer(t)
	}
}

func (s *search) suspectPredictions(t *test, tr trial) {
	for _, r := range tr.Predictions {
		if u := predicted(r, t); !slices.ContainsFunc(s.suspicions, func(known *suspicion) bool { return known.covers(u) }) {
			s.suspicions = append(s.suspicions, u)
			u.offer(t)
		}
	}
}
