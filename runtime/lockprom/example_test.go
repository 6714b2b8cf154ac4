package lockprom_test

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockgraph/lockgraph/runtime/lockprom"
)

func ExampleNewCollector() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(lockprom.NewCollector())

	// A server mounts promhttp.HandlerFor(registry, ...) instead.
	families, _ := registry.Gather()
	for _, family := range families {
		if family.GetName() == "lockgraph_deadlocks" {
			fmt.Println(family.GetName(), family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output: lockgraph_deadlocks 0
}
