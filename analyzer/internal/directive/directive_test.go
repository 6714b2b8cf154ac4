package directive_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
)

func parseFile(t *testing.T, src string) (*token.FileSet, *ast.File) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", src, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	return fset, file
}

func parse(t *testing.T, src string) (*token.File, directive.Set) {
	t.Helper()
	fset, file := parseFile(t, src)
	return fset.File(file.Pos()), directive.Parse(fset, []*ast.File{file}, []string{"cycle", "leak"})
}

func parseComment(t *testing.T, comment string) directive.Set {
	t.Helper()
	_, set := parse(t, "package p\n\n"+comment+"\nvar x int\n")
	return set
}

func name(path string, parts ...string) directive.Name {
	return directive.Name{Path: path, Parts: parts}
}

func TestOrderSpacing(t *testing.T) {
	want := []directive.Name{name("", "A", "mu"), name("", "b")}
	for _, comment := range []string{
		"//lockgraph:order A.mu < b",
		"//lockgraph:order A.mu<b",
		"//lockgraph:order\tA.mu \t<   b  ",
		"//lockgraph: order A.mu < b",
		"//lockgraph:order\u00a0A.mu\u00a0<\u00a0b",
		"//lockgraph:order A.mu < b\r",
		"//lockgraph:order A.mu < b // since b > c, see https://example.com",
		"//lockgraph:order A.mu < b /* why */",
	} {
		set := parseComment(t, comment)
		if len(set.Problems) > 0 || len(set.Orders) != 1 || !reflect.DeepEqual(set.Orders[0].Chain, want) {
			t.Errorf("%q: got %+v", comment, set)
		}
	}
}

func TestNamesParseAndPrint(t *testing.T) {
	for text, want := range map[string]directive.Name{
		"mu":                            name("", "mu"),
		"bank.Account.stats.mu":         name("", "bank", "Account", "stats", "mu"),
		"example.com/a-b/bank.Konto.mü": name("example.com/a-b/bank", "Konto", "mü"),
		`"gopkg.in/bank.v2".Account.mu`: name("gopkg.in/bank.v2", "Account", "mu"),
		`"log".Logger.outMu`:            name("log", "Logger", "outMu"),
	} {
		set := parseComment(t, "//lockgraph:order a < b < "+text)
		if len(set.Orders) != 1 || !reflect.DeepEqual(set.Orders[0].Chain[2], want) {
			t.Errorf("%s: got %+v", text, set)
		}
		if want.String() != text {
			t.Errorf("%s prints as %s", text, want)
		}
	}
}

func TestProblems(t *testing.T) {
	for comment, want := range map[string]string{
		"//lockgraph:":                        "unknown directive",
		"//lockgraph:odrer a < b":             `unknown directive "//lockgraph:odrer"`,
		"//lockgraph:order":                   "two or more locks",
		"//lockgraph:order a, b":              "two or more locks",
		"//lockgraph:order a > b":             `"<" only`,
		"//lockgraph:order a -> b":            `"<" only`,
		"//lockgraph:order a <= b":            `"<" only`,
		"//lockgraph:order a < b <":           "on each side",
		"//lockgraph:order a < b always":      `"b always" is not one lock`,
		"//lockgraph:order a < (*T).mu":       "not a lock's name",
		"//lockgraph:order a < example.com/b": "not a lock's name",
		"//lockgraph:ignore":                  "needs a check and a reason",
		"//lockgraph:ignore cycle":            "needs a reason",
		"//lockgraph:ignore cycle --":         "needs a reason",
		"//lockgraph:ignore cylce it is safe": `"cylce" is not one of cycle, leak`,
		"// lockgraph:order a < b":            "write //lockgraph:order",
		"//  lockgraph: ignore leak why":      "write //lockgraph:ignore",
		"//\u00a0lockgraph:order a < b":       "write //lockgraph:order",
		"//\tlockgraph:order a < b":           "write //lockgraph:order",
		"//LockGraph:Order a < b":             "write //lockgraph:order",
		"//lockgraph order a < b":             "write //lockgraph:order",
		"//lockgraph ignore leak why":         "write //lockgraph:ignore",
		"/*lockgraph:order a < b*/":           "write //lockgraph:order",
		"///lockgraph:order a < b":            "write //lockgraph:order",
	} {
		set := parseComment(t, comment)
		if len(set.Problems) != 1 || !strings.Contains(set.Problems[0].Message, want) || len(set.Orders)+len(set.Ignores) > 0 {
			t.Errorf("%q: got %+v, want only a problem with %q", comment, set, want)
		}
	}
}

func TestProseIsLeftAlone(t *testing.T) {
	for _, comment := range []string{
		"// lockgraph order prints the order.",
		"//\tlockgraph order ./... > order.txt",
		"// lockgraph: deadlock: two goroutines",
		"// Write //lockgraph:order a < b to declare it.",
		"//\t//lockgraph:order a < b",
		"// Lockgraph ignores generated files.",
	} {
		if set := parseComment(t, comment); !reflect.DeepEqual(set, directive.Set{}) {
			t.Errorf("%q: got %+v", comment, set)
		}
	}
}

func TestIgnoreChecksAndReason(t *testing.T) {
	for args, want := range map[string][]string{
		"cycle it is gated":        {"cycle=it is gated"},
		" cycle:\tit is gated \r":  {"cycle=it is gated"},
		"cycle // it is gated":     {"cycle=it is gated"},
		"cycle -- it is gated":     {"cycle=it is gated"},
		"cycle,leak both are fine": {"cycle=both are fine", "leak=both are fine"},
		"cycle, leak fine":         {"cycle=fine", "leak=fine"},
	} {
		var got []string
		for _, ignore := range parseComment(t, "//lockgraph:ignore "+args).Ignores {
			got = append(got, fmt.Sprintf("%s=%s", ignore.Check, ignore.Reason))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

const covering = `package p

func f() {
	a() //lockgraph:ignore leak @
	b()
	//lockgraph:ignore leak stacked
	// a remark
	//lockgraph:ignore leak stacked
	c(1, // @
		2) // @
	d()
	if e() { //lockgraph:ignore leak @
		g()
	} //lockgraph:ignore leak @
	//lockgraph:ignore leak not the body
	h(func() { // @
		i()
	})
	//lockgraph:ignore leak a blank line is in the way
	// @ is on the next line, which is blank

	j()
}
`

func TestIgnoreCovers(t *testing.T) {
	for form, src := range map[string]string{
		"plain":        covering,
		"CRLF":         strings.ReplaceAll(covering, "\n", "\r\n"),
		"BOM":          "\ufeff" + covering,
		"line comment": "//line other.y:100\n" + covering,
	} {
		file, set := parse(t, src)
		for i, line := range strings.Split(strings.TrimSpace(src), "\n") {
			if !strings.ContainsAny(line, "(){}") {
				continue
			}
			pos := file.LineStart(i + 1)
			got := slices.ContainsFunc(set.Ignores, func(ig directive.Ignore) bool { return ig.Covers("leak", pos) })
			if want := strings.Contains(line, "@"); got != want {
				t.Errorf("%s: %q covered: %v, want %v", form, line, got, want)
			}
			if slices.ContainsFunc(set.Ignores, func(ig directive.Ignore) bool { return ig.Covers("cycle", pos) }) {
				t.Errorf("%s: %q is covered for another check", form, line)
			}
		}
	}
}

func TestIgnoreOnLastLine(t *testing.T) {
	if _, set := parse(t, "package p\n//lockgraph:ignore leak nothing follows"); len(set.Ignores) != 1 {
		t.Errorf("got %+v", set)
	}
}

func TestGenerated(t *testing.T) {
	const cgo = "// Code generated by cmd/cgo; DO NOT EDIT.\n\n//line p.go:1:1\n"
	const tool = "// Code generated by a tool. DO NOT EDIT.\n\n"
	for head, want := range map[string]bool{"": false, cgo: false, tool: true, cgo + tool: true} {
		if _, file := parseFile(t, head+"package p\n"); directive.Generated(file) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}
