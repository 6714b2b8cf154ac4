package baseline_test

import (
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
)

// stored was written by the first release. Never regenerate it.
const stored = "testdata/v1.json"

var mu = analyzer.Class{Package: "example.com/bank", Name: "Account.mu"}

// finding returns the finding of the stored baseline, after an edit.
func finding(edit func(*analyzer.Finding)) analyzer.Finding {
	f := analyzer.Finding{
		Check: analyzer.Relock, Package: "example.com/bank", Func: "Account.Close",
		Locks: []analyzer.Class{mu}, Position: token.Position{Filename: "testdata/bank.txt", Line: 1},
	}
	edit(&f)
	return f
}

// atFault moves a finding into the callee, with evidence that goes through some function.
func atFault(through string) analyzer.Finding {
	return finding(func(f *analyzer.Finding) {
		f.Package, f.Func, f.Sides = "example.com/bank/drain", "Drain", []analyzer.Side{{Steps: analyzer.Chain{{Func: through}}}}
	})
}

func read(t *testing.T, content string) (baseline.Baseline, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return baseline.Read(path)
}

func storedText(t *testing.T) string {
	t.Helper()
	content, err := os.ReadFile(stored)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestMatch(t *testing.T) {
	b, err := baseline.Read(stored)
	if err != nil {
		t.Fatal(err)
	}
	same := finding(func(*analyzer.Finding) {})
	edited := finding(func(f *analyzer.Finding) { f.Position.Line = 2 })
	for name, test := range map[string]struct {
		findings []analyzer.Finding
		want     []bool
	}{
		"moved":          {[]analyzer.Finding{finding(func(f *analyzer.Finding) { f.Position.Line, f.Message = 3, "reworded" })}, []bool{true}},
		"edited":         {[]analyzer.Finding{edited}, []bool{true}},
		"copied":         {[]analyzer.Finding{same, same}, []bool{true, false}},
		"added above":    {[]analyzer.Finding{edited, same}, []bool{false, true}},
		"at the fault":   {[]analyzer.Finding{atFault("Account.Close")}, []bool{true}},
		"another fault":  {[]analyzer.Finding{atFault("Account.Open")}, []bool{false}},
		"other check":    {[]analyzer.Finding{finding(func(f *analyzer.Finding) { f.Check = analyzer.Leak })}, []bool{false}},
		"other lock":     {[]analyzer.Finding{finding(func(f *analyzer.Finding) { f.Locks = []analyzer.Class{{Name: "x"}} })}, []bool{false}},
		"other function": {[]analyzer.Finding{finding(func(f *analyzer.Finding) { f.Func = "F" })}, []bool{false}},
		"other package":  {[]analyzer.Finding{finding(func(f *analyzer.Finding) { f.Package = "p" })}, []bool{false}},
	} {
		if got, _ := b.Match(test.findings); !slices.Equal(got, test.want) {
			t.Errorf("%s: accepted %v, want %v", name, got, test.want)
		}
	}
}

func TestCycleMayCloseThroughOtherLocks(t *testing.T) {
	cycle := func(names ...string) []analyzer.Finding {
		return []analyzer.Finding{finding(func(f *analyzer.Finding) {
			f.Check = analyzer.Cycle
			for _, name := range names {
				f.Locks = append(f.Locks, analyzer.Class{Name: name})
			}
		})}
	}
	b := baseline.Of(cycle("a", "b"))
	if accepted, unmet := b.Match(cycle("a", "c")); !accepted[0] || unmet != nil {
		t.Errorf("the same inversion is new, and %v is left", unmet)
	}
	if accepted, unmet := b.Match(cycle("c", "d")); accepted[0] || len(unmet) != 1 {
		t.Errorf("another inversion is accepted, and %v is left", unmet)
	}
}

func TestReadsWhatWindowsSaved(t *testing.T) {
	b, err := read(t, "\ufeff"+strings.ReplaceAll(storedText(t), "\n", "\r\n"))
	if accepted, _ := b.Match([]analyzer.Finding{finding(func(*analyzer.Finding) {})}); err != nil || !accepted[0] {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestRefusesBadFiles(t *testing.T) {
	good := storedText(t)
	for _, test := range []struct{ content, want string }{
		{"", "is not a baseline, or is damaged"},
		{good[:len(good)/2], "is not a baseline, or is damaged: line 7"},
		{strings.Replace(good, "    {", "<<<<<<< HEAD\n    {", 1), "damaged: line 5"},
		{`{"version":1,"findings":[]}`, "is not a baseline: -write-baseline"},
		{`[1]`, "is not a baseline: -write-baseline"},
		{`{"format":"lockgraph baseline","version":2,"findings":{}}`, "has version 2"},
		{`{"format":"lockgraph baseline","version":1,"findings":{}}`, "is damaged"},
		{good + strings.Repeat(" ", 64<<20), "larger than a baseline may be, 64 MiB"},
	} {
		if _, err := read(t, test.content); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want %q", test.content, err, test.want)
		}
	}
}
