//go:build unix

package analyzer_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

var (
	costDir     = flag.String("cost.dir", ".", "the `directory` in which BenchmarkCost checks")
	costPattern = flag.String("cost.pattern", "net/http", "the `packages` that BenchmarkCost checks")
	costTests   = flag.Bool("cost.tests", false, "have BenchmarkCost check tests too")
	costAlone   = flag.Bool("cost.alone", false, "leave out the empty analyzer, which keeps all packages in memory")
)

type cost struct{ wall, cpu, memory float64 }

// BenchmarkCost runs in turn an empty analyzer, lockgraph check with an empty
// cache, and the same again. It reports the ratios of the first check to the empty
// analyzer, that of the second check to the first, and the first's peak memory.
func BenchmarkCost(b *testing.B) {
	lockgraph, empty := build(b, "../cmd/lockgraph"), build(b, "../testdata/empty")
	tests := fmt.Sprint("-test=", *costTests)
	var base, first, second cost
	for b.Loop() {
		b.Setenv("LOCKGRAPH_CACHE", b.TempDir())
		if !*costAlone {
			base.add(b, empty, tests, *costPattern)
		}
		if first.add(b, lockgraph, "check", tests, *costPattern) != second.add(b, lockgraph, "check", tests, *costPattern) {
			b.Error("the second check's output differs from the first's")
		}
	}
	if !*costAlone {
		b.ReportMetric(first.wall/base.wall, "x-time")
		b.ReportMetric(first.cpu/base.cpu, "x-cpu")
		b.ReportMetric(first.memory/base.memory, "x-memory")
	}
	b.ReportMetric(second.cpu/first.cpu, "x-cpu-again")
	b.ReportMetric(first.cpu/float64(b.N), "cpu-s/check")
	b.ReportMetric(first.memory/float64(b.N)/(1<<10), "MiB/check") // on Linux, which counts in KiB
}

func build(b *testing.B, pkg string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), filepath.Base(pkg))
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return program
}

func (c *cost) add(b *testing.B, program string, args ...string) (output string) {
	b.Helper()
	const foundSomething = 1
	cmd, start := exec.CommandContext(b.Context(), program, args...), time.Now()
	cmd.Dir = *costDir
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != foundSomething {
		b.Fatalf("%v\n%s", err, out)
	}
	c.wall += time.Since(start).Seconds()
	c.cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		c.memory += float64(usage.Maxrss)
	}
	return string(out)
}
