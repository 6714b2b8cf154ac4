package explain

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/dump/dumptest"
)

func fixtureDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.Abs(fixture)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(dir)
}

func TestEveryFormGivesTheCleanAnswer(t *testing.T) {
	for _, kind := range dumpKinds {
		t.Run(kind, func(t *testing.T) {
			clean := dumpOf(t, "packages", kind)
			want := answerTo(t, clean).text
			checkContains(t, want, "lockgraph: deadlock:")
			if strings.Count(want[strings.LastIndex(want, "\n\n"):], "\n") > 3 && kind != "debug=1" {
				t.Errorf("a whole dump of this very source needs no caveat:\n%s", want)
			}
			for form, rewrite := range dumptest.Forms {
				if got := answerTo(t, rewrite(clean)).text; got != want {
					t.Errorf("%s:\n%s\nwant:\n%s", form, got, want)
				}
			}
		})
	}
}

func TestChangesThatLeaveTheReportAlone(t *testing.T) {
	clean, dir := dumpOf(t, "packages", "debug=2"), fixtureDir(t)
	moved := func(to string) string { return strings.ReplaceAll(clean, dir, to) }
	const cutOff = "is cut off"
	for name, test := range map[string]struct{ input, note string }{
		"another machine":      {input: moved("/home/runner/work/hangs/hangs")},
		"a container":          {input: moved("/app")},
		"Windows":              {input: moved("C:/Users/Ann Lee/hangs")},
		"-trimpath":            {input: moved("example.com/hangs")},
		"the module cache":     {input: moved("/root/go/pkg/mod/example.com/hangs@v1.4.0")},
		"cut at the start":     {clean[strings.Index(clean, "main.main")+3:], cutOff},
		"cut at the end":       {clean[:strings.LastIndex(clean, "created by")+5], cutOff},
		"after another dump":   {input: dumpOf(t, "busy", "debug=2") + clean},
		"before a healthy one": {clean + dumpOf(t, "busy", "debug=2"), "it hangs in number 1; no hang found in number 2"},
		"pprof labels":         {input: strings.ReplaceAll(clean, "]:", `] {handler: pay, route: "/a[0]"}:`)},
		"after a profile":      {input: dumpOf(t, "busy", "debug=1") + clean},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := answerTo(t, test.input), answerTo(t, clean)
			if got.reports() != want.reports() || got.verdict != hangs {
				t.Errorf("got:\n%s\nwant:\n%s", got.text, want.text)
			}
			checkContains(t, got.text, test.note)
		})
	}
}

// afterAnHour rewrites a dump so that its waits for locks are old.
func afterAnHour(clean string) string {
	return regexp.MustCompile(`(\[sync\.\w+\.R?Lock)\]`).ReplaceAllString(clean, "$1, 68 minutes]")
}

func TestLongWaitIsNotBehindARunningStranger(t *testing.T) {
	noArguments := regexp.MustCompile(`main\.Transfer\(.*`).ReplaceAllString(dumpOf(t, "neighbour", "debug=2"), "main.Transfer(...)")
	if a := answerTo(t, noArguments); a.verdict != noHang {
		t.Errorf("the working goroutine could hold either lock, but got:\n%s", a.text)
	}
	checkContains(t, answerTo(t, afterAnHour(noArguments)).text, "lockgraph: deadlock: 2 goroutines", "(likely, not certain)")
}

func TestElidedFramesAreSaid(t *testing.T) {
	checkContains(t, answerTo(t, dumpOf(t, "deep", "debug=2")).text, "lockgraph: deadlock:", "Go left frames out")
}

func TestChangedSourceIsNotGuessedAt(t *testing.T) {
	clean := dumpOf(t, "kilns", "debug=2")
	position := regexp.MustCompile(`cycles\.go:\d+`)
	for _, shift := range []int{-3, -1, 1, 2, 500} {
		a := answerTo(t, position.ReplaceAllStringFunc(clean, func(s string) string {
			var line int
			if _, err := fmt.Sscanf(s, "cycles.go:%d", &line); err != nil {
				t.Fatal(err)
			}
			return fmt.Sprint("cycles.go:", line+shift)
		}))
		checkContains(t, a.text, "The source does not match the dump: cycles.go", "1,201 goroutines wait for mutex@0x")
		if a.verdict != cannotTell || strings.Contains(a.text, "holds") {
			t.Errorf("lines moved by %d: want no holder and no verdict, got:\n%s", shift, a.text)
		}
	}
}

func TestForeignDumpIsNotMatched(t *testing.T) {
	foreign := strings.NewReplacer("example.com/hangs/ledger", "example.org/shop/books", "/ledger/", "/books/")
	a := answerTo(t, foreign.Replace(dumpOf(t, "packages", "debug=2")))
	checkContains(t, a.text, "example.org/shop/books")
	if len(a.snapshot.Deadlocks()) > 0 {
		t.Errorf("a deadlock was guessed:\n%s", a.text)
	}
}
