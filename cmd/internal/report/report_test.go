package report_test

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func at(file string, line, column int, source string) report.Place {
	return report.Place{File: file, Line: line, Column: column, Source: source}
}

func findings() []report.Finding {
	fault := at("my dir/größe #1.go", 7, 11, "\tgröße.Lock() // \x1b[2J")
	all := []report.Finding{{
		Check: analyzer.Cycle, Certainty: analyzer.Possible, Place: fault, Package: "m", Function: "F", Locks: []string{"m.a", "m.b"},
		Summary: "b is taken under a", Message: "locks[i](T{0}) takes a < b", Sides: []string{"F takes b", "G takes a"},
		Assumes: []report.Assumption{{Name: "one", Text: "this holds"}, {Name: "two", Text: "that does"}},
		Trace: []report.Step{
			{Chain: 0, Place: at("a.go", 6, 2, "\tlock("+strings.Repeat("é, ", 50)+")"), Function: "F", Message: "lock"},
			{Chain: 0, Place: fault, Function: "lock", Message: "größe.Lock"},
			{Chain: 1, Place: at("/home/me/go/pkg/mod/example.com/x@v1.0.0/x.go", 3, 2, ""), Function: "G", Message: "a.Lock"},
		},
	}, {
		Check: analyzer.Directive, Certainty: analyzer.Likely, Place: at("grammar.y", 40, 0, ""), Package: "m",
		Summary: "its source is not here", Message: "its source is not here", Trace: []report.Step{},
	}}
	for line, other := range strings.Split("bbbcbbbbb", "") {
		all = append(all, report.Finding{
			Check: analyzer.Unordered, Certainty: analyzer.Likely, Place: at("b.go", line+1, 2, "\t"+other+".Lock()"),
			Package: "m", Locks: []string{"m.a", "m." + other},
			Summary: other + " under a", Message: other + " under a", Fixable: other == "c", Trace: []report.Step{},
		})
	}
	return all
}

func result() report.Result {
	return report.Result{Findings: findings()[:4], Hidden: 2, Gaps: 1, Error: "x does not compile"}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v); -update accepts:\n%s", path, err, got)
	}
}

func TestText(t *testing.T) {
	plain := written(t, func(w io.Writer) error { return report.WriteText(w, findings(), false) })
	wantGolden(t, "findings.txt", plain)

	colored := written(t, func(w io.Writer) error { return report.WriteText(w, findings(), true) })
	if colored == plain || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, "") != plain {
		t.Errorf("colour should add codes and nothing else:\n%q", colored)
	}
}

func TestJSON(t *testing.T) {
	wantGolden(t, "findings.json", written(t, func(w io.Writer) error { return report.WriteJSON(w, result()) }))

	clean := written(t, func(w io.Writer) error { return report.WriteJSON(w, report.Result{}) })
	if got, want := strings.Join(strings.Fields(clean), ""), `{"version":1,"findings":[]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The first release wrote released-v1.json. Never regenerate it.
func TestJSONKeepsEveryReleasedField(t *testing.T) {
	released, err := os.ReadFile(filepath.Join("testdata", "released-v1.json"))
	if err != nil {
		t.Fatal(err)
	}
	// A field is known by its depth, its name, and whether it is a string, a list or a number.
	field := regexp.MustCompile(`\n +"\w+": ["\[]?`)
	now := field.FindAllString(written(t, func(w io.Writer) error { return report.WriteJSON(w, report.Result{Findings: findings()}) }), -1)
	for _, old := range field.FindAllString(string(released), -1) {
		if !slices.Contains(now, old) {
			t.Errorf("%q is gone", old)
		}
	}
}

// The nested module testdata/golangci checks SARIF against its schema.
func TestSARIF(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the golden file has Unix paths")
	}
	log := written(t, func(w io.Writer) error { return report.WriteSARIF(w, result(), "/my project") })
	rules, afterRules, _ := strings.Cut(log, "\n      },\n")
	if strings.Count(rules, `"fullDescription"`) != len(analyzer.Checks()) || strings.Contains(rules, `() {\n`) {
		t.Errorf("want a full description of each rule, and their braces doubled:\n%s", rules)
	}
	wantGolden(t, "results.sarif.txt", afterRules)
}
