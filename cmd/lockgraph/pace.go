package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbage is how much may pile up between collections, where that is more than
// the live heap.
const garbage = 1500 << 20

// pace trades memory for time, anew after each collection. An analysis allocates
// fast and keeps little, so at Go's default it spends a quarter of its time collecting.
func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
}

// gcPercent is 300 for a small heap, and falls to Go's default for a large one.
func gcPercent(live uint64) int {
	return int(min(max(100*garbage/(live+1), 100), 300))
}
