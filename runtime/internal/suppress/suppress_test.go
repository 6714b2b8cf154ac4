package suppress

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func report(kind graph.Kind, frames ...graph.Frame) graph.Report {
	if kind == graph.Deadlock || kind == graph.Stall {
		return graph.Report{Kind: kind, Waiters: []graph.Goroutine{{Wait: &graph.Wait{Stack: frames}}}}
	}
	return graph.Report{Kind: kind, Edges: []graph.Edge{{FromStack: frames[:1], ToStack: frames[1:]}}}
}

func TestStoredFile(t *testing.T) {
	text, err := ReadFile("testdata/v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	get := graph.Frame{Func: "example.com/pool.(*Pool).Get"}
	closing := graph.Frame{Func: "example.com/pool.(*Conn).Close"}
	cached := graph.Frame{File: "/mod/example.com/cache@v1.2.0/lru/lru.go", Line: 7}
	turn := func(line int) graph.Frame { return graph.Frame{File: "/src/relay/turn.go", Line: line} }
	cases := map[string]struct {
		report     graph.Report
		suppressed bool
	}{
		"both patterns":         {report(graph.Cycle, get, closing), true},
		"one pattern of two":    {report(graph.Cycle, get, get), false},
		"another kind":          {report(graph.Reread, get, closing), false},
		"another receiver":      {report(graph.Cycle, graph.Frame{Func: "example.com/pool.(*IdlePool).Get"}, closing), false},
		"any module version":    {report(graph.Reread, cached), true},
		"a line":                {report(graph.Deadlock, turn(40)), true},
		"a longer line number":  {report(graph.Deadlock, turn(400)), false},
		"any kind, by a caller": {report(graph.Stall, get, graph.Frame{Func: "example.com/legacy.Run"}), true},
		"part of an element":    {report(graph.Stall, graph.Frame{Func: "example.com/notlegacy.Run"}), false},
	}
	for form, text := range map[string]string{
		"clean":    text,
		"Windows":  "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"old Mac":  strings.ReplaceAll(text, "\n", "\r"),
		"pasted":   strings.NewReplacer(" ", "\u00a0\t", "\ncycle", "\n  Cycle:").Replace(text),
		"unmarked": strings.Replace(text, "\nversion 1", "", 1),
	} {
		list, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		for name, c := range cases {
			if got := list.Matches(c.report); got != c.suppressed {
				t.Errorf("%s file, %s: suppressed is %v", form, name, got)
			}
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"version 2":                    ":1: the file has version 2",
		"version one":                  `:1: the version is "one"`,
		"\ncycle # everything":         ":2: cycle needs a pattern",
		"race pool.Get":                `:1: "race" is no kind`,
		"cycle pool.Get // theirs":     ":1: a comment starts with #",
		"\xff\xfec\x00y\x00":           ":1: the file is not UTF-8",
		strings.Repeat("#", maxSize+1): "at most 1 MiB",
	} {
		path := filepath.Join(t.TempDir(), "known")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%.30q: got %v, want the path and %q", text, err, want)
		}
	}
}

func TestRuleSuppressesItsReportOnly(t *testing.T) {
	// bug is an inversion on the four lines from first, in one function.
	bug := func(function string, first int, helper ...graph.Frame) graph.Report {
		at := func(line int) graph.Stack {
			return append(slices.Clone(helper), graph.Frame{Func: function, File: "/src/my #1/walk.go", Line: first + line})
		}
		return graph.Report{Kind: graph.Cycle, Edges: []graph.Edge{{FromStack: at(0), ToStack: at(1)}, {FromStack: at(2), ToStack: at(3)}}}
	}
	wrapper := graph.Frame{Func: "x.(*T).Lock", File: "/src/x/t.go", Line: 5}
	for name, c := range map[string]struct{ known, other graph.Report }{
		"another closure of the file": {bug("x.Walk.func1", 10), bug("x.Other.func1", 20)},
		"the same function":           {bug("x.Walk", 10), bug("x.Walk", 20)},
		"the same wrapper":            {bug("x.Walk", 10, wrapper), bug("x.Other", 20, wrapper)},
	} {
		rule := Rule(c.known)
		if list, err := Parse(rule); err != nil || !list.Matches(c.known) || list.Matches(c.other) {
			t.Errorf("%s: the rule is %q: %v", name, rule, err)
		}
	}
}
