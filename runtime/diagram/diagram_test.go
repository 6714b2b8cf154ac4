package diagram_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/diagram"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func at(line int) graph.Stack { return graph.Stack{{File: "/src/kiln.go", Line: line}} }

// kilns is a deadlock between two locks, with a bystander.
func kilns(first, second string) graph.Snapshot {
	return graph.Snapshot{
		Locks: []graph.Lock{{ID: 1, Name: first}, {ID: 2, Name: second}},
		Goroutines: []graph.Goroutine{
			{ID: 7, Holds: []graph.Hold{{Lock: 2, Stack: at(10)}}, Wait: &graph.Wait{Lock: 1, Stack: at(11)}},
			{ID: 8, Holds: []graph.Hold{{Lock: 1, Stack: at(20)}}, Wait: &graph.Wait{Lock: 2, Stack: at(21)}},
			{ID: 9, Wait: &graph.Wait{Lock: 2, Stack: at(10)}},
		},
	}
}

var shapes = map[string]graph.Snapshot{
	"empty": {},
	"kilns": kilns("fire", "water"),
	"three-kilns": {
		Locks: []graph.Lock{{ID: 1, Name: "fire"}, {ID: 2, Name: "water"}, {ID: 3, Name: "clay"}},
		Goroutines: []graph.Goroutine{
			{ID: 1, Holds: []graph.Hold{{Lock: 1, Stack: at(1)}}, Wait: &graph.Wait{Lock: 2, Stack: at(2)}},
			{ID: 2, Holds: []graph.Hold{{Lock: 2, Stack: at(3)}}, Wait: &graph.Wait{Lock: 3, Stack: at(4)}},
			{ID: 3, Holds: []graph.Hold{{Lock: 3, Stack: at(5)}}, Wait: &graph.Wait{Lock: 1, Stack: at(6)}},
		},
		Edges: []graph.Edge{{From: 1, To: 2, ToStack: at(2)}},
	},
	"queued-writer": {
		Locks: []graph.Lock{{ID: 1, Name: "shelf", Kind: graph.RWMutex}},
		Goroutines: []graph.Goroutine{
			{ID: 1, Holds: []graph.Hold{{Lock: 1, Mode: graph.Shared, Stack: at(1)}}, Wait: &graph.Wait{Lock: 1, Mode: graph.Shared, Stack: at(2)}},
			{ID: 2, Wait: &graph.Wait{Lock: 1, Stack: at(3)}},
		},
	},
	"order": {
		Locks: []graph.Lock{{ID: 1, Class: "a.mu", Package: "x/a"}, {ID: 2, Class: "b.mu", Package: "x/b"}, {ID: 3, Class: "b.log", Package: "x/b"}},
		Edges: []graph.Edge{
			{From: 1, To: 2, ToStack: at(1), Origin: graph.Exercised},
			{From: 2, To: 1, ToStack: at(2), Origin: graph.Unexpected},
			{From: 2, To: 3, ToStack: at(3), Origin: graph.Possible},
		},
	},
	"stall": {
		PID: 1, StallAfter: time.Second,
		Locks: []graph.Lock{{ID: 1, Name: "shelf"}, {ID: 2, Name: "lid"}},
		Goroutines: []graph.Goroutine{
			{ID: 1, Holds: []graph.Hold{{Lock: 1, Stack: at(1), AtLeast: 50 * time.Second}}},
			{ID: 2, Wait: &graph.Wait{Lock: 1, Stack: at(2), For: 40 * time.Second}},
			{ID: -1, Holds: []graph.Hold{{Lock: 2, Stack: at(3)}}, Exited: true},
		},
		Refused: []graph.Goroutine{{ID: 2, Wait: &graph.Wait{Lock: 2, Stack: at(4), For: 5 * time.Second, GaveUp: true}}},
		Reports: []graph.Report{{
			Kind: graph.Stall, Waiters: []graph.Goroutine{{ID: 2, Wait: &graph.Wait{Lock: 1}}},
			Holders: []graph.Goroutine{{ID: 1, State: "chan send", Stack: at(5)}},
		}},
	},
	"stuck": {
		Locks: []graph.Lock{{ID: 1, Name: "done", Kind: graph.Signal}, {ID: 2, Name: "quit", Kind: graph.Signal}, {ID: 3, Name: "workers", Kind: graph.WaitGroup}},
		Goroutines: []graph.Goroutine{
			{ID: 1, Wait: &graph.Wait{Lock: 3, Stack: at(1)}},
			{ID: 2, Holds: []graph.Hold{{Lock: 3, Stack: at(2)}}, Wait: &graph.Wait{Lock: 1, Or: []graph.LockID{2}, Stack: at(3)}},
		},
	},
	"both": {
		Locks:      []graph.Lock{{ID: 1, Name: "db", Kind: graph.Pool, Capacity: 2, InUse: 1}, {ID: 2, Name: "cache"}},
		Goroutines: []graph.Goroutine{{ID: 1, Holds: []graph.Hold{{Lock: 1, Stack: at(1)}}, State: "chan send", Stack: at(5)}},
		Edges:      []graph.Edge{{From: 1, To: 2, ToStack: at(2)}},
	},
}

func dotOf(t *testing.T, s graph.Snapshot) string {
	t.Helper()
	var b strings.Builder
	if err := diagram.WriteDOT(&b, s); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// drawn returns the texts in the picture that Graphviz makes of s.
func drawn(t *testing.T, s graph.Snapshot) []string {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	var svg bytes.Buffer
	if err := diagram.WriteSVG(t.Context(), &svg, s); err != nil {
		t.Fatal(err)
	}
	var texts []string
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatalf("the SVG is not well formed: %v", err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "text" {
			var text string
			if err := decoder.DecodeElement(&text, &start); err != nil {
				t.Fatal(err)
			}
			texts = append(texts, text)
		}
	}
}

func TestGolden(t *testing.T) {
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) {
			file, got := filepath.Join("testdata", name+".dot"), dotOf(t, s)
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(file); err != nil || got != strings.ReplaceAll(string(want), "\r", "") {
				t.Errorf("the diagram differs from %s (%v); -update rewrites it. Got:\n%s", file, err, got)
			}
			if len(drawn(t, s)) == 0 {
				t.Error("Graphviz drew no text")
			}
		})
	}
}

func TestAwkwardNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		`<script>alert(1)</script>`: "",
		`say "hi"]; n1->n9 ["`:      "",
		`C:\new\N\G\l\`:             "",
		`&lt; &amp; &#65; & &x`:     "",
		`<b>{a|b}</b>`:              "",
		"炉 🔥 é":                     "",
		"tab\there\nnext":           `tab\there\nnext`,
		"nul\x00 bad\xff":           `nul\x00 bad\xff`,
		"no\u00a0break\uffff":       `no\u00a0break\uffff`,
		strings.Repeat("&", 20000):  fmt.Sprintf("%s…%08x", strings.Repeat("&", 111), crc32.ChecksumIEEE(bytes.Repeat([]byte("&"), 20000))),
	} {
		if want == "" {
			want = name
		}
		s := kilns(name, "water")
		s.Locks[0].Package = name
		s.Edges = []graph.Edge{{From: 1, To: 2}}
		texts := drawn(t, s)
		if n := len(texts) - len(slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return s == want })); n != 3 {
			t.Errorf("%q is drawn %d times, want as a held lock, an ordered lock and a package: %q", want, n, texts)
		}
	}
}

func TestLongNamesStayApart(t *testing.T) {
	long := strings.Repeat("x", 200)
	texts := slices.DeleteFunc(drawn(t, kilns(long+"a"+long, long+"b"+long)), func(text string) bool { return !strings.HasPrefix(text, "xxx") })
	if len(texts) != 2 || texts[0] == texts[1] {
		t.Errorf("the locks are drawn as %q", texts)
	}
}

func TestCrowdIsMergedAndTheRingKept(t *testing.T) {
	s := kilns("fire", "water")
	for i := range 10000 {
		id := graph.GoroutineID(100 + i)
		own := []graph.Hold{{Lock: graph.LockID(id), Stack: at(40)}}
		s.Goroutines = append(s.Goroutines,
			graph.Goroutine{ID: id, Holds: own, Wait: &graph.Wait{Lock: 1, Stack: at(41)}},
			graph.Goroutine{ID: id + 10000, Wait: &graph.Wait{Lock: 2, Stack: at(1000 + i)}})
	}
	got := dotOf(t, s)
	for _, want := range []string{"goroutine 7", "goroutine 8", "kiln.go:11", "kiln.go:21", "goroutine 100 and 9,999 more like it", "not drawn: 9802 goroutines"} {
		if !strings.Contains(got, want) {
			t.Errorf("the diagram lacks %q", want)
		}
	}
	if lines := strings.Count(got, "\n"); lines > 1000 {
		t.Errorf("the diagram has %d lines", lines)
	}
}

func TestSVGWithoutGraphviz(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := diagram.WriteSVG(t.Context(), io.Discard, shapes["kilns"]); !errors.Is(err, diagram.ErrNoGraphviz) {
		t.Errorf("got %v, want ErrNoGraphviz", err)
	}
}

func TestSVGCancelled(t *testing.T) {
	drawn(t, shapes["empty"])
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := diagram.WriteSVG(ctx, io.Discard, shapes["kilns"]); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	r.CloseWithError(io.ErrShortWrite)
	if err := diagram.WriteDOT(w, shapes["kilns"]); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v, want the writer's error", err)
	}
}

func ExampleWriteDOT() {
	// A program passes lock.Snapshot().
	s := graph.Snapshot{
		Locks: []graph.Lock{{ID: 1, Name: "fire"}, {ID: 2, Name: "water"}},
		Edges: []graph.Edge{{From: 1, To: 2}},
	}
	var dot strings.Builder
	if err := diagram.WriteDOT(&dot, s); err != nil {
		fmt.Println(err)
	}
	fmt.Println(strings.Contains(dot.String(), `label="fire"`))
	// Output: true
}
