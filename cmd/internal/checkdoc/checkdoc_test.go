package checkdoc_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/checkdoc"
)

var update = flag.Bool("update", false, "rewrite docs/checks.md")

const (
	manual = "../../../docs/checks.md"
	marker = "<!-- The rest is generated: go test ./cmd/internal/checkdoc -update -->\n"
)

var (
	example = regexp.MustCompile(`(?m)^    .*\n(\n?    .*\n)*`)
	indent  = regexp.MustCompile(`(?m)^    `)
)

func TestManualIsCurrent(t *testing.T) {
	content, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(content), marker)
	want := head + marker + reference()
	if *update {
		if err := os.WriteFile(manual, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(content) != want {
		t.Error("docs/checks.md is stale: run this test with -update")
	}
}

func reference() string {
	var table, sections strings.Builder
	table.WriteString("\n## The checks\n\n| check | reports |\n|---|---|\n")
	for _, topic := range checkdoc.Topics() {
		fmt.Fprintf(&table, "| [`%s`](#%[1]s) | %s |\n", topic.Name, topic.Summary)
		fmt.Fprintf(&sections, "\n### %s\n\n%s\n", topic.Name, example.ReplaceAllStringFunc(topic.Text, func(code string) string {
			return "```go\n" + indent.ReplaceAllString(code, "") + "```\n"
		}))
	}
	return table.String() + sections.String()
}

// Each page's first example must draw its check, and its second no finding.
func TestExamplesDoWhatTheySay(t *testing.T) {
	for _, root := range analyzeExamples(t) {
		check, side := filepath.Base(filepath.Dir(root.Package.Dir)), filepath.Base(root.Package.Dir)
		found := make(map[string]bool)
		for _, d := range root.Diagnostics {
			found[d.Category] = true
		}
		if root.Err != nil || side == "bug" && !found[check] || side == "fix" && len(found) > 0 {
			t.Errorf("%s, the %s: found %v; errors %v", check, side, found, root.Package.Errors)
		}
	}
}

// analyzeExamples overlays the examples on this module, as CHECK/bug and
// CHECK/fix, so that they can import package lock.
func analyzeExamples(t *testing.T) []*checker.Action {
	dir, err := filepath.Abs("examples")
	if err != nil {
		t.Fatal(err)
	}
	config := &packages.Config{Mode: packages.LoadAllSyntax, Overlay: make(map[string][]byte)}
	for _, topic := range checkdoc.Topics() {
		examples := example.FindAllString(topic.Text, -1)
		if len(examples) != 2 {
			t.Fatalf("%s has %d examples, want a bug and a fix", topic.Name, len(examples))
		}
		config.Overlay[filepath.Join(dir, topic.Name, "bug", "p.go")] = asFile(examples[0])
		config.Overlay[filepath.Join(dir, topic.Name, "fix", "p.go")] = asFile(examples[1])
	}
	loaded, err := packages.Load(config, "./examples/...")
	if err != nil || len(loaded) != len(config.Overlay) {
		t.Fatalf("loaded %v: %v", loaded, err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.New(analyzer.Config{Callout: true})}, loaded, nil)
	if err != nil {
		t.Fatal(err)
	}
	return graph.Roots
}

func asFile(code string) []byte {
	head := "package p\n"
	if strings.Contains(code, "sync.") {
		head += "import \"sync\"\n"
	}
	if strings.Contains(code, "lock.InOrder") {
		head += "import \"github.com/lockgraph/lockgraph/runtime/lock\"\n"
	}
	return []byte(head + code)
}
