package lockprom

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
)

const starvedTest = `rule_files: [%q]
tests:
  - interval: 1m
    input_series:
%s
    alert_rule_test:
      - eval_time: 6m
        alertname: PoolStarved
        exp_alerts:
          - exp_labels: {severity: warning, instance: here, pool: (unnamed)}
            exp_annotations: {summary: pool (unnamed) on here has been full for 5 minutes}
`

func TestStarvedPoolAlertsThoughSummedWithAnIdleOne(t *testing.T) {
	promtool := demotest.Need(t, "promtool")
	s := graph.Snapshot{
		Locks: []graph.Lock{
			{ID: 1, Kind: graph.Pool, Capacity: 1, InUse: 1},
			{ID: 2, Kind: graph.Pool, Capacity: 10},
			{ID: 3, Kind: graph.Pool, Name: "full, but nobody waits", Capacity: 1, InUse: 1},
		},
		Goroutines: []graph.Goroutine{{ID: 1, More: 3, Wait: &graph.Wait{Lock: 1}}},
	}
	var series strings.Builder
	for line := range strings.Lines(scrape(t, of(&s))) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), "} "); strings.HasPrefix(name, "lockgraph_pool_") {
			fmt.Fprintf(&series, "      - {series: '%s,instance=\"here\"}', values: %s+0x10}\n", strings.Replace(name, `bulkhead="",`, "", 1), value)
		}
	}
	rules, err := filepath.Abs("alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "test.yml")
	if err := os.WriteFile(file, fmt.Appendf(nil, starvedTest, rules, &series), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), promtool, "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
