package report_test

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func at(file string, line, column int) report.Place {
	return report.Place{File: file, Line: line, Column: column}
}

func findings() []report.Finding {
	all := []report.Finding{{
		Check: analyzer.Cycle, Place: at("my dir/größe #1.go", 7, 11), Package: "m", Function: "F", Locks: []string{"m.a", "m.b"},
		Message: "locks[i](x) takes a < b", Source: "\tgröße.Lock() // \x1b[2J",
		Trace: []report.Step{
			{Chain: 0, Place: at("a.go", 6, 2), Function: "F", Message: "a.Lock"},
			{Chain: 0, Place: at("a.go", 7, 2), Function: "F", Message: "b.Lock"},
			{Chain: 1, Place: at("/go/pkg/mod/x@v1/x.go", 3, 2), Function: "G", Message: "b.Lock"},
		},
	}, {
		Check: analyzer.Directive, Place: at("grammar.y", 40, 0), Package: "m", Message: "its source is not here", Trace: []report.Step{},
	}}
	for line, other := range strings.Split("bbbcbbbbb", "") {
		all = append(all, report.Finding{
			Check: analyzer.Unordered, Place: at("b.go", line+1, 2), Package: "m", Locks: []string{"m.a", "m." + other},
			Message: other + " under a", Source: "\t" + other + ".Lock()", Fixable: other == "c", Trace: []report.Step{},
		})
	}
	return all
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
	wantGolden(t, "findings.json", written(t, func(w io.Writer) error { return report.WriteJSON(w, findings()[:3]) }))

	clean := written(t, func(w io.Writer) error { return report.WriteJSON(w, nil) })
	if got, want := strings.Join(strings.Fields(clean), ""), `{"version":1,"findings":[]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The nested module testdata/golangci checks SARIF against its schema.
func TestSARIF(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the golden file has Unix paths")
	}
	log := written(t, func(w io.Writer) error { return report.WriteSARIF(w, findings()[:3], "/my project") })
	_, afterRules, _ := strings.Cut(log, "\n      },\n")
	wantGolden(t, "results.sarif.txt", afterRules)
}
