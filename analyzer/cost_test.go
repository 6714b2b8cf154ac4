//go:build unix

package analyzer_test

import (
	"flag"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

var (
	costDir     = flag.String("cost.dir", ".", "the `directory` in which BenchmarkCost checks")
	costPattern = flag.String("cost.pattern", "net/http", "the `packages` that BenchmarkCost checks")
)

type cost struct{ wall, cpu, memory float64 }

// BenchmarkCost runs lockgraph check and an empty analyzer in turn, and reports
// the ratios of their times and of their peak memory.
func BenchmarkCost(b *testing.B) {
	lockgraph, empty := build(b, "../cmd/lockgraph"), build(b, "../testdata/empty")
	var ours, base cost
	for b.Loop() {
		base.add(b, empty, "-test=false", *costPattern)
		ours.add(b, lockgraph, "check", "-test=false", *costPattern)
	}
	b.ReportMetric(ours.wall/base.wall, "x-time")
	b.ReportMetric(ours.cpu/base.cpu, "x-cpu")
	b.ReportMetric(ours.memory/base.memory, "x-memory")
	b.ReportMetric(ours.wall/float64(b.N), "s/check")
}

func build(b *testing.B, pkg string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), filepath.Base(pkg))
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return program
}

func (c *cost) add(b *testing.B, program string, args ...string) {
	b.Helper()
	const foundSomething = 1
	cmd, start := exec.CommandContext(b.Context(), program, args...), time.Now()
	cmd.Dir = *costDir
	if out, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != foundSomething {
		b.Fatalf("%v\n%s", err, out)
	}
	c.wall += time.Since(start).Seconds()
	c.cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		c.memory += float64(usage.Maxrss)
	}
}
