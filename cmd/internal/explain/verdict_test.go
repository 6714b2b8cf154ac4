package explain

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/dump"
)

func TestCannotTell(t *testing.T) {
	healthy, signal := dumpOf(t, "busy", "debug=2"), dumpOf(t, "busy", "signal")
	holder := regexp.MustCompile(`(?s)goroutine \d+ \[sleep\].*?\n\n`)
	for name, test := range map[string]struct{ input, cause string }{
		"a lone panic":      {dumpOf(t, "kilns", "panic", "GOTRACEBACK=single"), "GOTRACEBACK=all"},
		"a pager":           {regexp.MustCompile(`(?m)^(.{70}).+$`).ReplaceAllString(signal, "$1>"), "cut short"},
		"no end":            {signal[:strings.LastIndex(signal, "\ngoroutine ")], "end is cut off"},
		"no start":          {healthy[strings.Index(healthy, "\ngoroutine "):], "start is cut off"},
		"a cut stack":       {dumpOf(t, "deep", "debug=1", "GODEBUG=profstackdepth=64"), "Go left frames out"},
		"a renamed file":    {strings.ReplaceAll(healthy, "healthy.go", "well.go"), "No source was found for frames of main"},
		"an unknown holder": {holder.ReplaceAllString(healthy, ""), "The holder is unknown"},
		"a timeout":         {"panic: test timed out after 2s\n\n" + healthy, "The test timed out"},
		"an earlier dump":   {signal[:strings.LastIndex(signal, "\ngoroutine ")] + healthy, "cannot tell in number 1; no hang found in number 2"},
	} {
		t.Run(name, func(t *testing.T) {
			a := answerTo(t, test.input)
			if checkContains(t, a.text, test.cause); a.verdict != cannotTell {
				t.Errorf("verdict: %s\n%s", a.verdict, a.text)
			}
		})
	}
}

// mangle damages a dump in one of the ways in which logs and people do.
func mangle(r *rand.Rand, text string) string {
	lines := strings.SplitAfter(text, "\n")
	i, at := r.IntN(len(lines)), r.IntN(len(text))
	switch r.IntN(8) {
	case 0:
		return text[at:]
	case 1:
		return text[:at]
	case 2:
		return strings.Join(lines[:i], "")
	case 3:
		return strings.Join(slices.Delete(lines, i, min(i+1+r.IntN(30), len(lines))), "")
	case 4:
		j := r.IntN(len(lines))
		lines[i], lines[j] = lines[j], lines[i]
	case 5:
		width := 20 + r.IntN(100)
		for i, line := range lines {
			if len(line) > width {
				lines[i] = line[:width] + "\n"
			}
		}
	case 6:
		return strings.Join(slices.DeleteFunc(lines, func(string) bool { return r.IntN(20) == 0 }), "")
	default:
		return text[:at] + string(rune(' '+r.IntN(95))) + text[at+1:]
	}
	return strings.Join(lines, "")
}

func TestDamagedDeadlockIsNeverCleared(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 0))
	for _, scene := range []string{"packages", "accounts", "reread"} {
		clean := dumpOf(t, scene, "signal")
		for range 300 {
			text := clean
			for n := 1 + r.IntN(3); n > 0 && text != ""; n-- {
				text = mangle(r, text)
			}
			if _, err := dump.Read(strings.NewReader(text)); err != nil {
				continue // status 2
			}
			if a := answerTo(t, text); a.verdict == noHang && !strings.Contains(a.text, "is now [runnable]") { // Lost lines can put a stack under another's heading, which leaves no mark.
				t.Fatalf("%s\nwas the answer to:\n%s", a.text, text)
			}
		}
	}
}
