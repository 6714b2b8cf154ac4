package baseline_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/baseline"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

// stored was written by the first release. Never regenerate it.
const stored = "testdata/v1.json"

// finding returns the finding of the stored baseline, after an edit.
func finding(edit func(*report.Finding)) report.Finding {
	f := report.Finding{
		Check: analyzer.Relock, Package: "example.com/bank", Function: "Account.Close",
		Locks: []string{"example.com/bank.Account.mu"}, Source: "\ta.Drain()",
	}
	edit(&f)
	return f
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
	same := finding(func(*report.Finding) {})
	edited := finding(func(f *report.Finding) { f.Source = "a.Drain(now)" })
	for name, test := range map[string]struct {
		findings []report.Finding
		want     []bool
	}{
		"moved":          {[]report.Finding{finding(func(f *report.Finding) { f.File, f.Line, f.Message = "b.go", 99, "reworded" })}, []bool{true}},
		"edited":         {[]report.Finding{edited}, []bool{true}},
		"copied":         {[]report.Finding{same, same}, []bool{true, false}},
		"added above":    {[]report.Finding{edited, same}, []bool{false, true}},
		"other check":    {[]report.Finding{finding(func(f *report.Finding) { f.Check = analyzer.Leak })}, []bool{false}},
		"other lock":     {[]report.Finding{finding(func(f *report.Finding) { f.Locks = []string{"x"} })}, []bool{false}},
		"other function": {[]report.Finding{finding(func(f *report.Finding) { f.Function = "F" })}, []bool{false}},
		"other package":  {[]report.Finding{finding(func(f *report.Finding) { f.Package = "p" })}, []bool{false}},
	} {
		if got, _ := b.Match(test.findings); !slices.Equal(got, test.want) {
			t.Errorf("%s: accepted %v, want %v", name, got, test.want)
		}
	}
}

func TestReadsWhatWindowsSaved(t *testing.T) {
	b, err := read(t, "\ufeff"+strings.ReplaceAll(storedText(t), "\n", "\r\n"))
	if accepted, _ := b.Match([]report.Finding{finding(func(*report.Finding) {})}); err != nil || !accepted[0] {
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
