package track

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/bucket"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// The throttle admits a burst of reports of each kind, and then one a second.
const burst = 32

// maxRecent is how many reports a snapshot has.
const maxRecent = 64

var reports = reportLog{throttles: map[graph.Kind]*bucket.Bucket{}, shown: map[string]bool{}}

// A reportLog counts, remembers, throttles and passes on reports.
type reportLog struct {
	mu           sys.VisibleMutex
	interceptors []*interceptor
	recent       []*graph.Report
	totals       graph.Totals
	throttles    map[graph.Kind]*bucket.Bucket
	// shown holds the call sites of the cycles and rereads that have been reported.
	shown       map[string]bool
	predictions []prediction
	// dropped counts the throttled reports that no notice has told of, and
	// noticeDue is when one will.
	dropped   int
	noticeDue int64
	out       reportQueue
}

type interceptor struct{ keep func(*graph.Report) bool }

// Intercept has keep see every report and every withdrawal before anything else
// does. It may edit the report, or suppress it by returning false. It runs on
// the goroutine that made the report, which may hold the program's locks or be
// the watchdog, so it must not call Standing or Flush.
func Intercept(keep func(*graph.Report) bool) (stop func()) {
	added := &interceptor{keep}
	reports.mu.Lock()
	defer reports.mu.Unlock()
	reports.interceptors = append(slices.Clip(reports.interceptors), added)
	return func() {
		reports.mu.Lock()
		defer reports.mu.Unlock()
		reports.interceptors = slices.DeleteFunc(slices.Clone(reports.interceptors), func(i *interceptor) bool { return i == added })
	}
}

func (d *reportLog) intercept(r *graph.Report) (keep bool) {
	d.mu.Lock()
	interceptors := d.interceptors
	d.mu.Unlock()
	return !slices.ContainsFunc(interceptors, func(i *interceptor) bool { return !i.keep(r) })
}

// submit makes a report. It returns the report as remembered, or nil if it was
// suppressed.
func (d *reportLog) submit(r graph.Report) *graph.Report {
	r.Time = sys.Time()
	if !d.intercept(&r) {
		return nil
	}
	s, remembered := current(), r
	fatal := r.Kind != graph.Stall && r.Kind != graph.Stuck && !r.Likely && (s.Panic || s.Exit != 0)
	if d.admit(&remembered, fatal) {
		d.out.send(notice{report: &r})
	}
	if fatal {
		d.out.end(r, s)
	}
	return &remembered
}

// admit counts and remembers a report, and says whether the throttle passes it.
func (d *reportLog) admit(r *graph.Report, regardless bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.count(r.Kind)
	d.recent = append(d.recent, r)
	d.recent = slices.Delete(d.recent, 0, max(len(d.recent)-maxRecent, 0))
	if d.throttle(r.Kind).AllowAt(time.Unix(0, uptime())) || regardless {
		return true
	}
	d.drop(r)
	return false
}

func (d *reportLog) count(kind graph.Kind) {
	switch kind {
	case graph.Deadlock:
		d.totals.Deadlocks++
	case graph.Stuck:
		d.totals.Stuck++
	case graph.Stall:
		d.totals.Stalls++
	case graph.Cycle:
		d.totals.Cycles++
	case graph.Reread:
		d.totals.Rereads++
	}
}

// throttle returns a kind's own bucket, so that stalls cannot crowd out a deadlock.
func (d *reportLog) throttle(kind graph.Kind) *bucket.Bucket {
	if d.throttles[kind] == nil {
		b := bucket.New(burst, 1, time.Second)
		d.throttles[kind] = &b
	}
	return d.throttles[kind]
}

func (d *reportLog) drop(r *graph.Report) {
	d.totals.Dropped++
	r.Notes = append(slices.Clip(r.Notes), throttledNote)
	if d.dropped++; d.dropped == 1 {
		d.noticeDue = uptime() + int64(noticeDelay)
		wakeBy(d.noticeDue)
	}
}

const (
	throttledNote = "this report was throttled"
	// noticeDelay lets one notice tell of a whole flood.
	noticeDelay = 500 * time.Millisecond
)

// withdraw takes back a report that submit returned.
func (d *reportLog) withdraw(remembered *graph.Report) {
	d.mu.Lock()
	remembered.Withdrawn = true
	r := *remembered
	d.mu.Unlock()
	shown := !slices.Contains(r.Notes, throttledNote)
	r.Time = sys.Time()
	r.Notes = append(slices.Clip(r.Notes), "a lock in it was released by another goroutine than took it; if that is by design, declare it with AllowHandoff")
	if d.intercept(&r) && shown {
		d.out.send(notice{report: &r})
	}
}

// tend does the reportLog's share of a run of the watchdog, and returns when it has more.
func (d *reportLog) tend() (next int64) {
	next = d.tellOfDropped(uptime())
	return min(next, d.out.tend())
}

// tellOfDropped sends the notice of dropped reports if it is due by then, and
// otherwise returns when it will be.
func (d *reportLog) tellOfDropped(by int64) (next int64) {
	d.mu.Lock()
	dropped, due := d.dropped, d.noticeDue
	if due <= by {
		d.dropped = 0
	}
	d.mu.Unlock()
	if dropped > 0 && due > by {
		return due
	} else if dropped > 0 {
		d.out.send(notice{dropped: dropped})
	}
	return never
}

func (d *reportLog) history() ([]graph.Report, graph.Totals) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var recent []graph.Report
	for _, r := range d.recent {
		recent = append(recent, *r)
	}
	return recent, d.totals
}

// Flush returns once every report made so far has been delivered, or the
// reporter has proved to be stuck.
func Flush() {
	reports.tellOfDropped(never)
	reports.out.drain()
}

// Forget lets bugs that have been reported be reported again, and refills the
// throttle, so that one test does not depend on those before it.
func Forget() {
	order.forgetReported()
	reports.mu.Lock()
	defer reports.mu.Unlock()
	clear(reports.throttles)
	clear(reports.shown)
	reports.predictions = nil
}

// A notice is a report, or else a count of dropped ones.
type notice struct {
	report  *graph.Report
	dropped int
}

func (n notice) print() {
	if n.report != nil {
		fmt.Fprintln(os.Stderr, n.report)
	} else {
		fmt.Fprintf(os.Stderr, "lockgraph: too many reports: %d dropped\n", n.dropped)
	}
}
