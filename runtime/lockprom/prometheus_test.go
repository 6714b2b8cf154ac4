package lockprom_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
)

const config = `global: {scrape_interval: 1s, evaluation_interval: 250ms}
rule_files: [%q]
scrape_configs:
  - job_name: pottery
    static_configs: [{targets: [%q]}]
`

// startPrometheus starts one that scrapes target under alerts.yml, and returns its address.
func startPrometheus(t *testing.T, program, target string) string {
	t.Helper()
	dir := t.TempDir()
	rules, err := filepath.Abs("alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil, config, rules, target), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), program, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	cmd.Dir, cmd.Stderr = dir, log
	demotest.Start(t, cmd)
	return listensOn(t, log.Name())
}

var listening = regexp.MustCompile(`address=(127\.0\.0\.1:[1-9]\d*)\s`)

func listensOn(t *testing.T, log string) string {
	t.Helper()
	var text []byte
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("Prometheus said:\n%s", text)
		}
	})
	demotest.Eventually(t, "Prometheus listens", func() bool {
		text, _ = os.ReadFile(log)
		return listening.Match(text)
	})
	return string(listening.FindSubmatch(text)[1])
}

// query returns one label of each series of a PromQL expression; nothing while
// Prometheus is not ready.
func query(addr, expression, label string) (values []string) {
	response, err := http.Get("http://" + addr + "/api/v1/query?query=" + url.QueryEscape(expression))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var answer struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if json.NewDecoder(response.Body).Decode(&answer) != nil {
		return nil
	}
	for _, series := range answer.Data.Result {
		values = append(values, series.Metric[label])
	}
	return values
}

func TestAlertFiresInPrometheus(t *testing.T) {
	program := demotest.Need(t, "prometheus")
	server := demotest.NewServer(t, "-orders=100")
	addr := startPrometheus(t, program, server.Addr)
	until := func(expression, label, want string) {
		t.Helper()
		demotest.Eventually(t, expression+" gives "+want, func() bool { return slices.Contains(query(addr, expression, label), want) })
	}

	until("lockgraph_deadlocks == 0", "instance", server.Addr)
	until(`lockgraph_pool_capacity{bulkhead="workshop"} == 2`, "bulkhead", "workshop")
	if alerts := query(addr, "ALERTS", "alertname"); len(alerts) > 0 {
		t.Errorf("a healthy program raises %v", alerts)
	}

	server.Deadlock(t)
	until(`ALERTS{alertstate="firing"}`, "alertname", "Deadlock")
	until("lockgraph_waiters == 102 and lockgraph_deadlocked_goroutines == 102 and lockgraph_longest_wait_seconds > 0", "instance", server.Addr)
}
