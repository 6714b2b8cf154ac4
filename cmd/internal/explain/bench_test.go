package explain

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/dump/dumptest"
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

// BenchmarkExplain measures all that a dump adds to the analysis of the source:
// reading it, inferring, matching, and printing the reports.
func BenchmarkExplain(b *testing.B) {
	for _, bench := range []struct{ name, scene, form string }{
		{"bystanders", "kilns", "clean"},
		{"bystanders-journald", "kilns", "journald"},
		{"rings-by-address", "accounts", "clean"},
		{"rings-by-class", "generic", "clean"},
		{"healthy-chains", "ordered", "clean"},
		{"channels", "channel", "clean"},
		{"stuck", "returned", "clean"},
		{"groups", "anyworker", "clean"},
		{"pool", "turnstile", "clean"},
	} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(bench.name, "/", n), func(b *testing.B) {
				clean := dumpOf(b, bench.scene, "debug=2")
				answerTo(b, clean) // analyzes the source
				input := dumptest.Forms[bench.form](multiply(clean, n))
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					answerTo(b, input)
				}
			})
		}
	}
}
