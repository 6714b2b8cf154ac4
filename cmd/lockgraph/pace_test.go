package main

import "testing"

func TestALargeHeapIsCollectedAsOftenAsByDefault(t *testing.T) {
	t.Parallel()
	for live, want := range map[uint64]int{0: 300, 400 << 20: 300, 1000 << 20: 149, 8 << 30: 100} {
		if got := gcPercent(live); got != want {
			t.Errorf("gcPercent(%d) = %d, want %d", live, got, want)
		}
	}
}
