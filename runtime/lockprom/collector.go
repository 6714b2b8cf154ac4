// Package lockprom exports the state of a program's locks to Prometheus.
//
// Nothing is registered on import:
//
//	prometheus.MustRegister(lockprom.NewCollector())
//
// The file alerts.yml in this directory has alert rules to start from.
package lockprom

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

var (
	deadlocks    = describe("deadlocks", "Deadlocks that stand now.")
	deadlocked   = describe("deadlocked_goroutines", "Goroutines that those deadlocks stop, bystanders included.")
	stuckWaits   = describe("stuck_waits", "Channels, groups and locks with a wait that nobody is left to end.")
	stuck        = describe("stuck_goroutines", "Goroutines that those waits stop, bystanders included.")
	stalls       = describe("stalls", "Locks and pools with another wait past the stall threshold now.")
	waiters      = describe("waiters", "Goroutines that wait for a lock or a pool now, or are stuck.")
	longestWait  = describe("longest_wait_seconds", "Age of the oldest of those waits.")
	reports      = describe("reports_total", "Reports since the program started, throttled ones included.", "kind")
	dropped      = describe("reports_dropped_total", "Reports that were throttled.")
	poolCapacity = describe("pool_capacity", "Permits that a pool has.", "bulkhead", "pool")
	poolInUse    = describe("pool_in_use", "Permits of a pool that are taken.", "bulkhead", "pool")
	poolWaiters  = describe("pool_waiters", "Goroutines that wait for a permit of a pool.", "bulkhead", "pool")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("lockgraph_"+name, help, labels, nil)
}

// NewCollector returns a collector of this program's deadlocks, stuck waits,
// stalls, waiters and pools. Each scrape takes one snapshot, which takes none of
// the program's locks, so it is answered during a deadlock.
//
// Labels are bounded. Locks have none. The first 100 pool names that a
// collector sees get their own series; later ones are summed as pool="(other)",
// and pools without a name as pool="(unnamed)".
func NewCollector() prometheus.Collector {
	return newCollector(lock.Snapshot)
}

func newCollector(snapshot func() graph.Snapshot) *collector {
	return &collector{snapshot: snapshot, labels: labels{given: map[label]bool{}}}
}

type collector struct {
	snapshot func() graph.Snapshot
	labels   labels
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{deadlocks, deadlocked, stuckWaits, stuck, stalls, waiters, longestWait, reports, dropped, poolCapacity, poolInUse, poolWaiters} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	s, m := c.snapshot(), metrics(out)
	m.verdict(s.Verdict())
	m.waits(s.Goroutines)
	m.totals(s.Totals)
	for label, use := range c.labels.pools(s) {
		m.gauge(poolCapacity, float64(use.capacity), label.bulkhead, label.pool)
		m.gauge(poolInUse, float64(use.inUse), label.bulkhead, label.pool)
		m.gauge(poolWaiters, float64(use.waiters), label.bulkhead, label.pool)
	}
}

// metrics is where one scrape's values go.
type metrics chan<- prometheus.Metric

func (m metrics) verdict(v graph.Verdict) {
	rings, inRings := v.Faults(graph.Deadlock)
	m.gauge(deadlocks, float64(len(rings)))
	m.gauge(deadlocked, float64(inRings))
	endless, stopped := v.Faults(graph.Stuck)
	m.gauge(stuckWaits, float64(len(endless)))
	m.gauge(stuck, float64(stopped))
	m.gauge(stalls, float64(len(v.Stalls)))
}

func (m metrics) waits(goroutines []graph.Goroutine) {
	waiting, longest := 0, time.Duration(0)
	for _, g := range goroutines {
		if g.Wait != nil {
			waiting, longest = waiting+1+g.More, max(longest, g.Wait.For)
		}
	}
	m.gauge(waiters, float64(waiting))
	m.gauge(longestWait, longest.Seconds())
}

func (m metrics) totals(t graph.Totals) {
	m.counter(reports, t.Deadlocks, string(graph.Deadlock))
	m.counter(reports, t.Stuck, string(graph.Stuck))
	m.counter(reports, t.Stalls, string(graph.Stall))
	m.counter(reports, t.Cycles, string(graph.Cycle))
	m.counter(reports, t.Rereads, string(graph.Reread))
	m.counter(dropped, t.Dropped)
}

func (m metrics) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	m <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (m metrics) counter(desc *prometheus.Desc, value uint64, labels ...string) {
	m <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
}
