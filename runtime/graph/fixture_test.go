package graph_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	fire graph.LockID = iota + 1
	water
	clay
	shelf // an RWMutex
	oven  // a pool of two
	baton // handed off
	bell  // a channel
)

var workshop = []graph.Lock{
	{ID: fire, Kind: graph.Mutex, Name: "fire"},
	{ID: water, Kind: graph.Mutex, Name: "water"},
	{ID: clay, Kind: graph.Mutex},
	{ID: shelf, Kind: graph.RWMutex, Name: "shelf"},
	{ID: oven, Kind: graph.Pool, Name: "oven", Capacity: 2, InUse: 2},
	{ID: baton, Kind: graph.Mutex, Name: "baton", HandedOff: true},
	{ID: bell, Kind: graph.Signal, Name: "bell"},
}

func at(line int) graph.Stack {
	return graph.Stack{{Func: "example.com/pottery/kiln.work", File: "/src/kiln.go", Line: line}}
}

// A deed is one thing that a goroutine of a fixture has done.
type deed func(*graph.Goroutine)

func holds(lock graph.LockID) deed { return holding(lock, graph.Exclusive) }
func reads(lock graph.LockID) deed { return holding(lock, graph.Shared) }
func wants(lock graph.LockID) deed { return wanting(lock, graph.Exclusive) }
func peeks(lock graph.LockID) deed { return wanting(lock, graph.Shared) }

func holding(lock graph.LockID, mode graph.Mode) deed {
	return func(g *graph.Goroutine) {
		g.Holds = append(g.Holds, graph.Hold{Lock: lock, Mode: mode, Stack: at(10 + int(lock))})
	}
}

func wanting(lock graph.LockID, mode graph.Mode) deed {
	return func(g *graph.Goroutine) { g.Wait = &graph.Wait{Lock: lock, Mode: mode, Stack: at(20 + int(lock))} }
}

func since(d time.Duration) deed { return func(g *graph.Goroutine) { g.Wait.For = d } }

// scene returns a snapshot with one goroutine, numbered from 1, for each list of deeds.
func scene(goroutines ...[]deed) graph.Snapshot {
	s := graph.Snapshot{Locks: workshop, StallAfter: 30 * time.Second}
	for i, deeds := range goroutines {
		g := graph.Goroutine{ID: graph.GoroutineID(i + 1)}
		for _, do := range deeds {
			do(&g)
		}
		s.Goroutines = append(s.Goroutines, g)
	}
	return s
}

func who(deeds ...deed) []deed { return deeds }

func golden(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || got != strings.ReplaceAll(string(want), "\r", "") {
		t.Errorf("the text differs from %s (%v); -update rewrites it. Got:\n%s", file, err, got)
	}
}
