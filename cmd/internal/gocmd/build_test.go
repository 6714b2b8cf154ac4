package gocmd

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRun(t *testing.T) {
	t.Parallel()
	p := inShop(t)
	p.lockgraph("run", "./cmd/till", "-overlay", "x").want(0, stockCycle, `balanced: true \[-overlay x\]`, `!FAIL`)
	p.lockgraph("run", "cmd/till/main.go", "fail").want(1, stockCycle, `exit status 3`)
	p.with("LOCKGRAPH=order=0").lockgraph("run", "./cmd/till").want(0, `!lockgraph`)
}

func TestMistakesAreTheGoCommandsToReport(t *testing.T) {
	t.Parallel()
	p := inShop(t)
	p.lockgraph("build", "./nowhere").want(1, `nowhere`)
	p.lockgraph("build", "-mod=sideways", "./cmd/till").want(1, `-mod=sideways`)
	p.lockgraph("build", "-bogus").want(2, `flag provided but not defined: -bogus`)
	p.lockgraph("run", "./stock").want(1, `not a main package`)
	p.lockgraph("run", "example.com/tool@v1.0.0").want(2, `cannot add the tracker to example.com/tool@v1.0.0`)
}

func TestCgo(t *testing.T) {
	t.Parallel()
	p := inShop(t)
	if !strings.HasPrefix(p.run("go", "env", "CGO_ENABLED").output, "1") {
		t.Skip("cgo is off")
	}
	p.lockgraph("run", "./cmd/weigh").want(0, `^lockgraph: cycle: .*s\.pan -> s\.dial`, `calibrated`)
	p.lockgraph("run", "./cmd/weigh", "smuggle").want(1, `argument of cgo function has Go pointer`)
}

func TestBuiltBinaryNeedsNoSource(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	binary := filepath.Join(t.TempDir(), "till.exe")
	p.lockgraph("build", "-o", binary, "./cmd/till").want(0)
	if err := os.RemoveAll(filepath.Dir(p.dir)); err != nil {
		t.Fatal(err)
	}
	p.dir = t.TempDir()
	p.with("LOCKGRAPH=graphdir=graphs").run(binary).want(0, stockCycle)
	if graphs := readGraphs(t, filepath.Join(p.dir, "graphs")); len(graphs) != 1 || !hasEdge(graphs[0], "l.mu", "s.mu") || len(graphs[0].Edges) != 2 || len(graphs[0].Goroutines) > 0 {
		t.Errorf("want one graph with the cycle's edges, and no edge or hold of the tracker's own, got %+v", graphs)
	}
	p.write("known", "cycle Shelf).Sell\ncycle stock.go:20\n")
	p.with("LOCKGRAPH=suppress=known").run(binary, "fail").want(3, `!lockgraph`)

	server := p.with("LOCKGRAPH=graphdir=live").command(binary, "serve")
	serve(t, server)
	for len(readGraphs(t, filepath.Join(p.dir, "live"))) == 0 {
		time.Sleep(50 * time.Millisecond)
	}
}

// serve starts a till, and returns the rest of its output once it is serving.
func serve(t *testing.T, cmd *exec.Cmd) io.Reader {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	output := bufio.NewReader(stdout)
	for line := ""; line != "serving\n"; {
		if line, err = output.ReadString('\n'); err != nil {
			t.Fatalf("the till did not start: %v", err)
		}
	}
	return output
}
