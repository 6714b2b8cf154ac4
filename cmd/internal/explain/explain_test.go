package explain

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

func checkStatus(t *testing.T, got clitest.Outcome, want int) {
	t.Helper()
	if got.Status != want {
		t.Fatalf("status = %d, want %d\n%s%s", got.Status, want, got.Stdout, got.Stderr)
	}
}

func TestTestTimeout(t *testing.T) {
	t.Parallel()
	test := exec.CommandContext(t.Context(), "go", "test", "-json", "-vet=off", "-timeout=2s", "./ledger")
	test.Dir = fixture
	events, err := test.Output()
	if err == nil {
		t.Fatalf("the test did not hang:\n%s", events)
	}
	got := clitest.Call{Dir: fixture, Stdin: string(events)}.Run(t, Command, "-format=json", "-", "./ledger")
	checkStatus(t, got, 1)
	snapshot, err := graph.Read(strings.NewReader(got.Stdout))
	if err != nil {
		t.Fatal(err)
	}
	checkContains(t, snapshot.Reports[0].String(), "lockgraph: deadlock:", "which it already holds", "ledger.go:23 ", "ledger.go:30 ")
}

func TestWithoutSourceWaitersAreGrouped(t *testing.T) {
	t.Parallel()
	for kind, lock := range map[string]string{"debug=2": "1,201 goroutines wait for mutex@0x", "debug=1": "1,200 goroutines wait for the mutex locked at cycles.go:"} {
		got := clitest.Call{Dir: t.TempDir(), Stdin: dumpOf(t, "kilns", kind)}.Run(t, Command, "-")
		checkStatus(t, got, 2)
		checkContains(t, got.Stdout, lock, "and 1,199 more like it", "in main.rinse", "Source could not be read", "cannot tell")
	}
}

func TestSeveralDumps(t *testing.T) {
	t.Parallel()
	call := clitest.Call{Dir: t.TempDir(), Stdin: dumpOf(t, "busy", "panic") + dumpOf(t, "leak", "panic")}
	checkContains(t, call.Run(t, Command, "-").Stdout, "The input holds 2 dumps: cannot tell in number 1, 2. This is number 2, from line ", "signals.go")
	checkContains(t, call.Run(t, Command, "-dump=1", "-").Stdout, "healthy.go")
	checkContains(t, call.Run(t, Command, "-dump=3", "-").Stderr, "-dump=3: the input holds 2 dumps")
}

func TestDiagram(t *testing.T) {
	t.Parallel()
	got := clitest.Call{Dir: t.TempDir(), Stdin: dumpOf(t, "leak", "debug=2")}.Run(t, Command, "-format=dot", "-")
	checkStatus(t, got, 2)
	checkContains(t, got.Stdout, "digraph", "signals.go")
}

func TestURL(t *testing.T) {
	t.Parallel()
	dumps := map[string]string{"1": dumpOf(t, "busy", "debug=1"), "2": dumpOf(t, "leak", "debug=2")}
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/goroutine", func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.WriteString(w, dumps[r.FormValue("debug")]); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	call := clitest.Call{Dir: t.TempDir()}
	for path, want := range map[string]string{
		"": "signals.go", "/debug/pprof/": "signals.go", "/debug/pprof/goroutine": "signals.go", "/debug/pprof/goroutine?debug=1": "healthy.go",
	} {
		got := call.Run(t, Command, server.URL+path).Stdout
		if checkContains(t, got, want); strings.Contains(got, "2 dumps") {
			t.Errorf("two readings that agree are not one answer:\n%s", got)
		}
	}
	got := call.Run(t, Command, server.URL+"/elsewhere")
	checkStatus(t, got, 2)
	checkContains(t, got.Stderr, "/elsewhere: the server answered 404 Not Found")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"empty.txt": "", "huge.txt": "", "log.txt": "PASS\nok\n", "dump.txt": dumpOf(t, "busy", "debug=2")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(dir, "huge.txt"), 1<<30); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"":               "no dump given",
		"-":              "standard input: no goroutines in it",
		"empty.txt":      "empty.txt: no goroutines in it",
		"log.txt":        "log.txt: no goroutines in it",
		"huge.txt":       "huge.txt: past the limit",
		"missing.txt":    "missing.txt",
		"dump.txt ./...": "module",
	} {
		got := clitest.Call{Dir: dir}.Run(t, Command, strings.Fields(args)...)
		checkStatus(t, got, 2)
		checkContains(t, got.Stderr, want)
	}
}
