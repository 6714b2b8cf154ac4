package track

import (
	"fmt"
	"os"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A Reporter receives reports in place of standard error. Its functions are
// called one at a time, on a goroutine that holds no lock and is in no synctest
// bubble.
type Reporter struct {
	Report func(graph.Report)
	// Dropped is told how many reports were throttled. If it is nil, standard
	// error is.
	Dropped func(int)
}

// SetReporter directs later reports to r, or to standard error if r is nil. It
// returns the reporter that it replaces.
func SetReporter(r *Reporter) (old *Reporter) {
	o := &reports.out
	o.mu.Lock()
	defer o.mu.Unlock()
	old, o.reporter = o.reporter, r
	return old
}

// stuckAfter is how long a reporter may take over one report. It may be waiting
// for one of the deadlocked locks, so then standard error gets the report.
const stuckAfter = int64(2 * time.Second)

// A reportQueue delivers notices. It prints them at once, so that they are not lost
// if the program ends next. A reporter may take the very locks that the sender
// holds, so for one they are queued.
type reportQueue struct {
	mu       sys.VisibleMutex
	reporter *Reporter
	// queue starts with the delivery under way, if there is one.
	queue []delivery
	// started is when the reporter was given that delivery, or zero if it is idle.
	started int64
	// stuck says that the reporter has been given up on, until it returns.
	stuck    bool
	drainers []*sys.Sema
}

type delivery struct {
	notice
	to *Reporter
}

func (o *reportQueue) send(n notice) {
	o.mu.Lock()
	to := o.reporter
	direct := to == nil || o.stuck || n.report == nil && to.Dropped == nil
	if !direct {
		o.queue = append(o.queue, delivery{n, to})
	}
	o.mu.Unlock()
	switch {
	case direct:
		n.print()
	case sys.InBubble():
		wakeBy(uptime())
	default:
		wakeBy(o.tend())
	}
}

// tend starts the reporter, or gives up on it. It returns when to call it again.
func (o *reportQueue) tend() (next int64) {
	o.mu.Lock()
	next, overdue := o.check(uptime())
	o.mu.Unlock()
	if len(overdue) > 0 {
		fmt.Fprintf(os.Stderr, "lockgraph: the reporter has not returned for %v; printing reports here until it does\n", time.Duration(stuckAfter))
		for _, d := range overdue {
			d.print()
		}
		o.mu.Lock()
		o.wakeDrainers()
		o.mu.Unlock()
	}
	return next
}

func (o *reportQueue) check(now int64) (next int64, overdue []delivery) {
	switch {
	case len(o.queue) == 0:
		return never, nil
	case o.started == 0:
		o.dispatch()
	case now-o.started >= stuckAfter:
		overdue, o.queue, o.stuck = o.queue, nil, true
		return never, overdue
	}
	return o.started + stuckAfter, nil
}

// dispatch starts a goroutine for the first in the queue. The caller holds o.mu.
func (o *reportQueue) dispatch() {
	o.started = uptime()
	go o.callReporter(o.queue[0])
}

// callReporter makes one delivery. The reporter may end its goroutine, as t.Fatal does.
func (o *reportQueue) callReporter(d delivery) {
	defer o.advance()
	d.deliver()
}

func (o *reportQueue) advance() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) > 1 {
		o.queue = o.queue[1:]
		o.dispatch()
		return
	}
	o.queue, o.started, o.stuck = nil, 0, false
	o.wakeDrainers()
}

func (d delivery) deliver() {
	if d.report != nil {
		d.to.Report(*d.report)
	} else {
		d.to.Dropped(d.dropped)
	}
}

func (o *reportQueue) wakeDrainers() {
	for _, drainer := range o.drainers {
		drainer.Post(false)
	}
	o.drainers = nil
}

// drain returns when the queue is empty.
func (o *reportQueue) drain() {
	drained := new(sys.Sema)
	o.mu.Lock()
	if len(o.queue) > 0 {
		o.drainers = append(o.drainers, drained)
		o.mu.Unlock()
		drained.Wait()
		o.mu.Lock() // orders the reporter's work before the caller's
	}
	o.mu.Unlock()
}

// end ends the process over a report, once that has been delivered. The panic
// is on a goroutine of its own, where no handler of the program recovers it.
func (o *reportQueue) end(r graph.Report, s Settings) {
	go func() {
		o.drain()
		if s.Panic {
			panic("lockgraph: stopping at a " + string(r.Kind) + " report, as asked")
		}
		os.Exit(s.Exit)
	}()
	new(sys.Sema).Wait() // or the program might finish first
}
