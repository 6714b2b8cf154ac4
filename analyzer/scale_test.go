package analyzer_test

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/go/packages"
)

func generated(tb testing.TB, s shape, n int) []*packages.Package {
	tb.Helper()
	return load(tb, module(tb, map[string]string{"p.go": s.source(n)}), ".")
}

func TestTheOneFaultOfALargePackageIsFound(t *testing.T) {
	t.Parallel()
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			found := join(t, faultsOnly, generated(t, s, s.usual)).Findings
			if len(found) != 1 || !strings.Contains(found[0].Func+found[0].Message, "Fault") {
				t.Errorf("findings = %v, want one that involves Fault", found)
			}
		})
	}
}

// BenchmarkScale reports by what factor time and fact size grow when a package
// grows tenfold.
func BenchmarkScale(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			inputs := [2][]*packages.Package{generated(b, s, s.usual), generated(b, s, 10*s.usual)}
			var times [2]time.Duration
			var sizes [2]int
			for b.Loop() {
				for i, pkgs := range inputs {
					runtime.GC()
					action := analyze(b, faultsOnly, pkgs)[0]
					times[i], sizes[i] = times[i]+action.Duration, len(encodedFact(b, action))
				}
			}
			b.ReportMetric(float64(times[1])/float64(times[0]), "x-time")
			b.ReportMetric(float64(sizes[1])/float64(sizes[0]), "x-fact")
			b.ReportMetric(times[1].Seconds()/float64(b.N), "s/large")
		})
	}
}
