package graphcmd_test

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
	"github.com/lockgraph/lockgraph/cmd/internal/graphcmd"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

func at(line int) graph.Stack {
	return graph.Stack{{Func: "example.com/kiln.work", File: "/build/kiln/kiln.go", Line: line}}
}

// nest is an edge between locks that were taken at those lines.
func nest(from, to graph.LockID, held, taken int, gates ...graph.LockID) graph.Edge {
	return graph.Edge{From: from, To: to, FromStack: at(held), ToStack: at(taken), Gates: gates}
}

// shard returns a snapshot as JSON. The names are those of locks 1, 2 and so on.
func shard(t *testing.T, names string, edges ...graph.Edge) string {
	t.Helper()
	s := graph.Snapshot{Edges: edges}
	for i, name := range strings.Fields(names) {
		s.Locks = append(s.Locks, graph.Lock{ID: graph.LockID(i + 1), Name: name})
	}
	return encode(t, s)
}

func encode(t *testing.T, s graph.Snapshot) string {
	t.Helper()
	var b strings.Builder
	if err := s.WriteJSON(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// within writes files into a new directory, and returns a call that runs there.
func within(t *testing.T, files map[string]string) clitest.Call {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return clitest.Call{Dir: dir}
}

// expect runs the command, and checks its status and what it prints. A text
// that starts with ! must not be printed.
func expect(t *testing.T, call clitest.Call, args string, status int, texts ...string) string {
	t.Helper()
	got := call.Run(t, graphcmd.Command, strings.Fields(args)...)
	printed := got.Stdout + got.Stderr
	if got.Status != status {
		t.Errorf("graph %s: status %d, want %d:\n%s", args, got.Status, status, printed)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(printed, text) == absent {
			t.Errorf("graph %s: want %q absent=%t in:\n%s", args, text, absent, printed)
		}
	}
	return got.Stdout
}

func deadlocked(t *testing.T) string {
	t.Helper()
	return encode(t, graph.Snapshot{
		Locks:      []graph.Lock{{ID: 1, Name: "fire"}},
		Goroutines: []graph.Goroutine{{ID: 7, Holds: []graph.Hold{{Lock: 1, Stack: at(1)}}, Wait: &graph.Wait{Lock: 1, Stack: at(2)}}},
	})
}

func TestOneSnapshot(t *testing.T) {
	call := within(t, map[string]string{"hung.json": deadlocked(t), "calm": shard(t, "fire water", nest(1, 2, 1, 2))})
	expect(t, call, "calm", 0, "no tracked lock or pool is deadlocked", "fire -> water at /build/kiln/kiln.go:2")
	expect(t, call, "hung.json", 1, "lockgraph: deadlock: goroutine 7")
	expect(t, call, "-format=dot hung.json", 1, "digraph", "goroutine 7")
	expect(t, call, "hung.json calm", 1, "lockgraph: deadlock: goroutine 7", "seen in hung.json", "fire -> water")
	call.Stdin = expect(t, call, "-format=json hung.json", 1)
	expect(t, call, "-", 1, "lockgraph: deadlock: goroutine 7")
}

func TestSnapshotInUTF16(t *testing.T) {
	var b bytes.Buffer
	if err := binary.Write(&b, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+deadlocked(t)))); err != nil {
		t.Fatal(err)
	}
	expect(t, clitest.Call{Stdin: b.String()}, "-", 1, "lockgraph: deadlock: goroutine 7")
}

func TestCycleAcrossShards(t *testing.T) {
	call := within(t, map[string]string{
		"shards/a.json": shard(t, "fire water", nest(1, 2, 10, 11)),
		"shards/b.json": shard(t, "water fire", nest(1, 2, 20, 21)),
		"shards/README": "not a snapshot",
	})
	expect(t, call, "shards/a.json", 0)
	expect(t, call, "shards/a.json shards/a.json", 0, "!cycle:")
	expect(t, call, "shards", 1, "lockgraph: cycle:", "fire -> water -> fire", "no single process", "water -> fire ran in "+filepath.Join("shards", "b.json"), "cycles: 1")
	expect(t, call, "-format=dot shards", 1, "#cf222e")
	call.Stdin = expect(t, call, "-format=json shards", 1)
	expect(t, call, "-", 1, "no single process", "cycles: 1")
}

func TestJoinWithoutSource(t *testing.T) {
	reading := func(e graph.Edge) graph.Edge { e.FromMode, e.ToMode = graph.Shared, graph.Shared; return e }
	inOrder := func(e graph.Edge) graph.Edge { e.InOrder = true; return e }
	elsewhere := nest(1, 2, 20, 10)
	elsewhere.FromStack[0].File, elsewhere.ToStack[0].File = "example.com/kiln/kiln.go", "example.com/kiln/kiln.go"
	for name, c := range map[string]struct {
		a, b   string
		cycles string
	}{
		"same order":       {shard(t, "a b", nest(1, 2, 10, 11)), shard(t, "a b", nest(1, 2, 20, 21)), "0"},
		"same numbers":     {shard(t, "a b", nest(1, 2, 10, 11)), shard(t, "c d", nest(2, 1, 20, 21)), "0"},
		"common sites":     {shard(t, "", nest(1, 2, 10, 20)), shard(t, "", nest(1, 2, 20, 10)), "1"},
		"built elsewhere":  {shard(t, "", nest(1, 2, 10, 20)), shard(t, "", elsewhere), "1"},
		"sites in a chain": {shard(t, "", nest(1, 2, 10, 20), nest(1, 2, 30, 40)), shard(t, "", nest(1, 2, 20, 30)), "1"},
		"within a class":   {shard(t, "", nest(1, 2, 10, 10)), shard(t, "", nest(2, 1, 10, 10)), "0"},
		"gate":             {shard(t, "a b g", nest(1, 2, 10, 11, 3)), shard(t, "g b a", nest(2, 3, 20, 21, 1)), "0"},
		"readers":          {shard(t, "a b", reading(nest(1, 2, 10, 11))), shard(t, "a b", reading(nest(2, 1, 20, 21))), "0"},
		"InOrder":          {shard(t, "a b", inOrder(nest(1, 2, 10, 10))), shard(t, "a b", inOrder(nest(2, 1, 20, 20))), "0"},
		"InOrder, by hand": {shard(t, "a b", inOrder(nest(1, 2, 10, 10))), shard(t, "a b", nest(2, 1, 20, 21)), "1"},
		"seen by both":     {shard(t, "a b", nest(1, 2, 10, 11), nest(2, 1, 20, 21)), shard(t, "b a", nest(1, 2, 20, 21), nest(2, 1, 10, 11)), "1"},
		"InOrder unites nothing": {
			shard(t, "", inOrder(nest(1, 2, 5, 5)), inOrder(nest(2, 1, 5, 5)), nest(1, 3, 10, 20), nest(3, 4, 20, 30)),
			shard(t, "", inOrder(nest(1, 2, 5, 5)), inOrder(nest(2, 1, 5, 5)), nest(3, 2, 40, 30)), "0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			status := map[string]int{"0": 0, "1": 1}[c.cycles]
			expect(t, within(t, map[string]string{"a.json": c.a, "b.json": c.b}), ".", status, "cycles: "+c.cycles)
		})
	}
}

func TestNear(t *testing.T) {
	call := within(t, map[string]string{
		"s.json": shard(t, "a b c d e x y", nest(1, 2, 1, 2), nest(2, 3, 3, 4), nest(3, 4, 5, 6), nest(4, 5, 7, 8), nest(6, 7, 9, 10), nest(7, 6, 11, 12)),
	})
	expect(t, call, "-near=c s.json", 0, "b -> c", "c -> d", "!a -> b", "!d -> e", "!x -> y", "only the order around c")
	expect(t, call, "-near=c -depth=2 s.json", 0, "a -> b", "d -> e", "!x -> y")
	expect(t, call, "-near=x s.json", 1, "x -> y -> x", "!a -> b")
	expect(t, call, "-near=q s.json", 2, `no lock in the graph is called "q"`, "a, b, c")
	expect(t, call, "-near=c -depth=0 s.json", 2, "-depth is 0")
}

func TestBadInputNamesTheCause(t *testing.T) {
	whole := deadlocked(t)
	call := within(t, map[string]string{
		"cut.json": whole[:len(whole)/2], "empty.json": "", "foreign.json": `{"name":"left-pad"}`, "dump.txt": "goroutine 1 [running]:",
		"newer.json": `{"version":3,"locks":[]}`, "huge.json": "", "nothing/notes.txt": "", "good.json": whole,
	})
	if err := os.Truncate(filepath.Join(call.Dir, "huge.json"), graph.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	expect(t, call, "good.json cut.json", 2, "cut.json: the snapshot is truncated", "!deadlock")
	expect(t, call, "empty.json", 2, "empty.json", "it is empty")
	expect(t, call, "foreign.json", 2, "foreign.json: not a lockgraph snapshot")
	expect(t, call, "dump.txt", 2, "dump.txt: not a lockgraph snapshot")
	expect(t, call, "newer.json", 2, "version 3", "upgrade")
	expect(t, call, "huge.json", 2, "256 MiB")
	expect(t, call, "missing.json", 2, "missing.json: ")
	expect(t, call, "nothing", 2, "neither snapshots")
	expect(t, call, "-format=png good.json", 2, "want text, json, dot or svg")
}

func TestSVG(t *testing.T) {
	call := clitest.Call{Stdin: deadlocked(t)}
	if _, err := exec.LookPath("dot"); err == nil {
		expect(t, call, "-format=svg -", 1, "<svg", ">fire</text>")
	}
	t.Setenv("PATH", t.TempDir())
	expect(t, call, "-format=svg -", 2, "Graphviz", "!<svg")
}

func TestURL(t *testing.T) {
	whole, mux := deadlocked(t), http.NewServeMux()
	mux.HandleFunc("/locks", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("format") != "json" || r.FormValue("key") != "secret" {
			http.Error(w, "who are you?", http.StatusForbidden)
			return
		}
		_, _ = w.Write([]byte(whole))
	})
	mux.HandleFunc("/home", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = w.Write([]byte(whole[:20]))
	})
	server, call := httptest.NewServer(mux), clitest.Call{}
	expect(t, call, server.URL+"/locks?key=secret&format=text", 1, "lockgraph: deadlock:")
	expect(t, call, server.Listener.Addr().String()+"/locks?key=secret", 1, "lockgraph: deadlock:")
	expect(t, call, server.URL+"/locks", 2, "403 Forbidden: who are you?")
	expect(t, call, server.URL+"/home", 2, "not a lockgraph snapshot")
	expect(t, call, server.URL+"/cut", 2, "truncated")
	server.Close()
	expect(t, call, server.URL+"/locks?key=secret", 2, server.URL+"/locks: cannot reach the server", "!secret")
}
