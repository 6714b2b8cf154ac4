package lockprom

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// scrape returns what Prometheus would read from c, checked for consistency.
func scrape(t *testing.T, c prometheus.Collector, want ...string) string {
	t.Helper()
	registry, w := prometheus.NewPedanticRegistry(), httptest.NewRecorder()
	registry.MustRegister(c)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, line := range want {
		if !strings.Contains(w.Body.String(), "\n"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, w.Body)
		}
	}
	return w.Body.String()
}

func of(s *graph.Snapshot) prometheus.Collector {
	return newCollector(func() graph.Snapshot { return *s })
}

func TestHealthyProgramHasZeros(t *testing.T) {
	scrape(t, NewCollector(), "lockgraph_deadlocks 0", "lockgraph_stalls 0", "lockgraph_waiters 0", `lockgraph_reports_total{kind="cycle"} 0`)
}

func TestValues(t *testing.T) {
	s := graph.Snapshot{
		StallAfter: 30 * time.Second,
		Locks:      []graph.Lock{{ID: 1, Name: "fire"}, {ID: 2, Kind: graph.Pool, Name: "glaze", Bulkhead: "workshop", Capacity: 3, InUse: 3}},
		Goroutines: []graph.Goroutine{
			{ID: 1, Holds: []graph.Hold{{Lock: 1}}, Wait: &graph.Wait{Lock: 1, For: 5 * time.Second}},
			{ID: 2, Wait: &graph.Wait{Lock: 1, For: time.Second}},
			{ID: 3, Wait: &graph.Wait{Lock: 2, For: 90500 * time.Millisecond}},
		},
		Totals: graph.Totals{Deadlocks: 4, Stalls: 5, Cycles: 6, Rereads: 7, Dropped: 8},
	}
	scrape(t, of(&s),
		"lockgraph_deadlocks 1", "lockgraph_deadlocked_goroutines 2", "lockgraph_stalls 1",
		"lockgraph_waiters 3", "lockgraph_longest_wait_seconds 90.5",
		`lockgraph_reports_total{kind="deadlock"} 4`, `lockgraph_reports_total{kind="stall"} 5`,
		`lockgraph_reports_total{kind="cycle"} 6`, `lockgraph_reports_total{kind="reread"} 7`, "lockgraph_reports_dropped_total 8",
		`lockgraph_pool_capacity{bulkhead="workshop",pool="glaze"} 3`,
		`lockgraph_pool_in_use{bulkhead="workshop",pool="glaze"} 3`,
		`lockgraph_pool_waiters{bulkhead="workshop",pool="glaze"} 1`)
}

// forsaken has three workers that wait for a channel that nobody signals, and one who waits for them.
func forsaken() graph.Snapshot {
	return graph.Snapshot{
		Locks: []graph.Lock{{ID: 1, Kind: graph.Signal}, {ID: 2, Kind: graph.WaitGroup}},
		Goroutines: []graph.Goroutine{
			{ID: 1, More: 2, Holds: []graph.Hold{{Lock: 2}}, Wait: &graph.Wait{Lock: 1}},
			{ID: 4, Wait: &graph.Wait{Lock: 2}},
		},
	}
}

func TestStuckIsNoDeadlock(t *testing.T) {
	s := forsaken()
	s.Totals.Stuck = 2
	scrape(t, of(&s), `lockgraph_reports_total{kind="stuck"} 2`, "lockgraph_stuck_waits 1", "lockgraph_stuck_goroutines 4", "lockgraph_deadlocks 0", "lockgraph_deadlocked_goroutines 0")
}

func pools(names ...string) (s graph.Snapshot) {
	for i, name := range names {
		s.Locks = append(s.Locks, graph.Lock{ID: graph.LockID(i), Kind: graph.Pool, Name: name, Capacity: 1})
	}
	return s
}

func TestAwkwardPoolNames(t *testing.T) {
	s := pools("", "", "twin", "twin", "bad\xff")
	scrape(t, of(&s),
		`lockgraph_pool_capacity{bulkhead="",pool="(unnamed)"} 2`,
		`lockgraph_pool_capacity{bulkhead="",pool="twin"} 2`,
		`lockgraph_pool_capacity{bulkhead="",pool="bad\\xff"} 1`)
}

func TestLongPoolNamesStayApart(t *testing.T) {
	long := strings.Repeat("é", 5000)
	s := pools(long+"a", long+"b")
	clipped := regexp.MustCompile(`lockgraph_pool_capacity\{bulkhead="",pool="é{91}…[0-9a-f]{8}"\} 1\n`)
	if got := scrape(t, of(&s)); len(clipped.FindAllString(got, -1)) != 2 {
		t.Errorf("want two series in:\n%s", got)
	}
}

func TestLabelsAreBoundedForGood(t *testing.T) {
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprint("tenant", i))
	}
	s := pools(names...)
	c := of(&s)
	if got := strings.Count(scrape(t, c, `lockgraph_pool_capacity{bulkhead="",pool="(other)"} 900`), "lockgraph_pool_capacity{"); got != 101 {
		t.Errorf("%d series", got)
	}
	s = pools("tenant0", "newcomer")
	scrape(t, c, `lockgraph_pool_capacity{bulkhead="",pool="tenant0"} 1`, `lockgraph_pool_capacity{bulkhead="",pool="(other)"} 1`)
}
