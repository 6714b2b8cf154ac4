package zeroed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const declarations = `package p
func link(a, b *Node) { a.mu.Lock(); b.mu.Lock() }
type Node struct{ mu sync.Mutex; next *Node }
type Tree struct{ root Node }
type Other struct{ door sync.Mutex; node *Node }
func (n *Node) reset() { *n = Node{} }
func release(n *Node) { n.reset() }
func test() {
`

func TestExplains(t *testing.T) {
	for body, want := range map[string]bool{
		"link(a, b)\n*b = Node{}\nlink(b, a)":                   true,
		"link(a, b)\nb.mu = sync.Mutex{}\nlink(b, a)":           true,
		"link(a, b)\ntrees[0] = Tree{}\nlink(b, a)":             true,
		"link(a, b)\nrelease(b)\nlink(b, a)":                    true,
		"for {\nb.reset()\nlink(a, b)\na, b = b, a\n}":          true,
		"link(a, b)\n*unrelated = Node{}\nlink(b, a)":           true, // the assumption is wrong
		"link(a, b)\nlink(b, a)":                                false,
		"*b = Node{}\nlink(a, b)\nlink(b, a)\nrelease(b)":       false,
		"link(a, b)\n*o = Other{}\nlink(b, a)":                  false,
		"link(a, b)\nc := Node{}\nc.next = &Node{}\nlink(b, a)": false,
		"b.reset()\nfor {\nlink(a, b)\na, b = b, a\n}":          false,
	} {
		file, src := filepath.Join(t.TempDir(), "p.go"), declarations+body+"\n}\n"
		if err := os.WriteFile(file, []byte(src), 0o666); err != nil {
			t.Fatal(err)
		}
		edge := func(offset int) graph.Edge {
			at := graph.Stack{{Func: "p.link", File: file, Line: 2}, {Func: "p.test", File: file, Line: 1 + strings.Count(src[:offset], "\n")}}
			return graph.Edge{FromStack: at, ToStack: at}
		}
		cycle := []graph.Edge{edge(strings.Index(src, "link(a, b)")), edge(strings.LastIndex(src, "link("))}
		if got := Explains(cycle, func(string, int) string { return "b.mu" }); got != want {
			t.Errorf("got %t for:\n%s", got, body)
		}
	}
}
