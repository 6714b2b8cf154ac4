package explain

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// multiply repeats the goroutines of a dump until there are n, each copy with ids and addresses of its own.
func multiply(clean string, n int) string {
	header, address := regexp.MustCompile(`^goroutine \d+`), regexp.MustCompile(`\b0x[0-9a-f]{9,12}\b`)
	stacks := strings.Split(strings.TrimSpace(clean), "\n\n")
	var b strings.Builder
	b.WriteString(stacks[0] + "\n\n")
	others := stacks[1:]
	for i := range n - 1 {
		stack := header.ReplaceAllString(others[i%len(others)], "goroutine "+strconv.Itoa(i+2))
		b.WriteString(address.ReplaceAllStringFunc(stack, func(a string) string { return fmt.Sprintf("0x%x%s", 1+i/len(others)%0xfffe, a[2:]) }))
		b.WriteString("\n\n")
	}
	return b.String()
}

// BenchmarkGrowth measures all that a dump adds to the analysis of the source: reading
// it, inferring, matching, and printing the reports. Ten times the goroutines should take at most 12x.
func BenchmarkGrowth(b *testing.B) {
	for _, scene := range []string{"kilns", "accounts", "generic", "ordered", "channel", "returned", "anyworker", "turnstile"} {
		b.Run(scene, func(b *testing.B) {
			clean := dumpOf(b, scene, "debug=2")
			answerTo(b, clean) // analyzes the source
			inputs := []string{multiply(clean, 5_000), multiply(clean, 50_000)}
			var took [2]time.Duration
			for b.Loop() {
				for i, input := range inputs {
					runtime.GC()
					start := time.Now()
					answerTo(b, input)
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "x")
		})
	}
}
