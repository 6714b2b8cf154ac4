package lockprom

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
)

const ruleTest = `rule_files: [%q]
tests:
  - interval: 1m
    input_series:
%s
    alert_rule_test:
      - eval_time: 6m
        alertname: %s
        exp_alerts: [%s]
`

var sampleLine = regexp.MustCompile(`(?m)^(lockgraph_\w+)(?:\{(.*)\})? (\S+)$`)

func TestStuckGoroutinesAlert(t *testing.T) {
	expectAlert(t, forsaken(), "GoroutinesStuck", `{exp_labels: {severity: warning, instance: here},
          exp_annotations: {summary: goroutines on here wait for something that nobody is left to do}}`)
}

func TestStarvedPoolAlertsThoughSummedWithAnIdleOne(t *testing.T) {
	s := graph.Snapshot{
		Locks: []graph.Lock{
			{ID: 1, Kind: graph.Pool, Capacity: 1, InUse: 1},
			{ID: 2, Kind: graph.Pool, Capacity: 10},
			{ID: 3, Kind: graph.Pool, Name: "full, but nobody waits", Capacity: 1, InUse: 1},
		},
		Goroutines: []graph.Goroutine{{ID: 1, More: 3, Wait: &graph.Wait{Lock: 1}}},
	}
	expectAlert(t, s, "PoolStarved", `{exp_labels: {severity: warning, instance: here, pool: (unnamed)},
          exp_annotations: {summary: pool (unnamed) on here has been full for 5 minutes}}`)
}

// expectAlert checks what a rule raises once the snapshot has stood for six minutes.
func expectAlert(t *testing.T, s graph.Snapshot, rule, want string) {
	t.Helper()
	promtool := demotest.Need(t, "promtool")
	var series strings.Builder
	for _, sample := range sampleLine.FindAllStringSubmatch(scrape(t, of(&s)), -1) {
		name, labels, value := sample[1], strings.Replace(sample[2], `bulkhead="",`, "", 1), sample[3]
		fmt.Fprintf(&series, "      - {series: '%s{instance=\"here\",%s}', values: %s+0x10}\n", name, labels, value)
	}
	rules, err := filepath.Abs("alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "test.yml")
	if err := os.WriteFile(file, fmt.Appendf(nil, ruleTest, rules, &series, rule, want), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), promtool, "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
