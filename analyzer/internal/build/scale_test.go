package build_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/build"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
)

func (s shape) load(tb testing.TB, n int) buildtest.Program {
	tb.Helper()
	return buildtest.Load(tb, buildtest.Module, map[string]string{"p.go": s.source(n)})
}

func TestTheOneFaultOfALargePackageIsFound(t *testing.T) {
	t.Parallel()
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			found := buildtest.Faults(s.load(t, s.usual).Build(t, bound.Default)...)
			if len(found) != 1 || !strings.Contains(found[0].Func+found[0].Message, "Fault") {
				t.Errorf("findings = %v, want one that involves Fault", found)
			}
		})
	}
}

// BenchmarkScale reports by what factor the time to build, encode and check a
// package grows, and the size of its record, when the package grows tenfold; or,
// for the locks held at once, twofold.
func BenchmarkScale(b *testing.B) {
	// The recursive one is small, because go/types takes minutes to order 10,000 such functions.
	for _, s := range append(slices.Clip(shapes), shape{"orders", 1000, randomOrders(false)}, shape{"recursive-orders", 100, randomOrders(true)}) {
		b.Run(s.name, func(b *testing.B) { s.grow(b, 10) })
	}
	b.Run("held", func(b *testing.B) { shape{"held", 100, manyHeld}.grow(b, 2) })
}

func (s shape) grow(b *testing.B, factor int) {
	inputs := [2]buildtest.Program{s.load(b, s.usual), s.load(b, factor*s.usual)}
	var times [2]time.Duration
	var sizes [2]int
	for b.Loop() {
		for i, input := range inputs {
			runtime.GC()
			start := time.Now()
			roots := input.Records(bound.Default)
			sizes[i] = len(roots[0].Encode())
			check.Join(roots, build.Join(roots, bound.Default), check.Config{})
			times[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(times[1])/float64(times[0]), "x-time")
	b.ReportMetric(float64(sizes[1])/float64(sizes[0]), "x-record")
	b.ReportMetric(times[1].Seconds()/float64(b.N), "s/large")
}
