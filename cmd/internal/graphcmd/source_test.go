package graphcmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

var shop = clitest.Call{Dir: "testdata/shop", Env: []string{"GOWORK=off"}}

func TestSource(t *testing.T) {
	expect(t, shop, "./kiln", 1, "lockgraph: cycle:", "kiln.go:11 (cycle)", "kiln.go:18 (cycle)", "kiln.go:25\n", "locks: 3, edges: 3, cycles: 1")
	expect(t, shop, "-near=log ./kiln", 0, "kiln.fire -> kiln.log", "!water")
	expect(t, shop, "./missing", 2, "missing")
}

func TestPictureOfSource(t *testing.T) {
	dot := expect(t, shop, "-format=dot ./kiln ./gated", 1, `label="example.com/shop/kiln"`, `label="example.com/shop/gated"`, "subgraph cluster_")
	for line := range strings.Lines(dot) {
		onCycle := strings.Contains(line, `"kiln.go:11"`) || strings.Contains(line, `"kiln.go:18"`)
		if strings.Contains(line, "->") && strings.Contains(line, "#cf222e") != onCycle {
			t.Errorf("only the cycle without a gate is red, but: %s", line)
		}
	}
}

// in returns a frame of the shop, as built on another machine.
func in(pkg, function string, line int) graph.Frame {
	return graph.Frame{Func: "example.com/shop/" + pkg + "." + function, File: "/ci/build/" + pkg + "/" + pkg + ".go", Line: line}
}

func TestJoinWithSource(t *testing.T) {
	sell := graph.Edge{From: 1, To: 2, FromStack: graph.Stack{in("till", "Sell", 17)}, ToStack: graph.Stack{in("stock", "Take", 15), in("till", "Sell", 19)}}
	audit := graph.Edge{From: 1, To: 2, FromStack: graph.Stack{in("stock", "Audit", 28)}, ToStack: graph.Stack{in("till", "Count", 31), in("stock", "Audit", 30)}}
	// Line 17 of another package's till.go is not ours.
	foreign := sell
	foreign.FromStack = graph.Stack{{Func: "example.org/till.Sell", File: "/mod/till/till.go", Line: 17}}
	dir := within(t, map[string]string{"sell.json": shard(t, "", sell), "audit.json": shard(t, "", audit), "foreign.json": shard(t, "", foreign)}).Dir
	join := func(files ...string) (args string) {
		for _, file := range files {
			args += " " + filepath.Join(dir, file)
		}
		return "-test=false ./till ./stock" + args
	}
	expect(t, shop, join("sell.json", "foreign.json"), 0, "1 of 2 possible edges exercised (50%)", "are left out: 1", "!unknown")
	expect(t, shop, join("audit.json"), 1, "0 of 2", "unknown to the analyzer:\n    stock.Shelf.mu -> till.Till.mu", "likely")
	expect(t, shop, join("sell.json", "audit.json"), 1, "no single process", "cycles: 1", "likely")
}

// TestJoinOfRealShards runs each of the shop's tests in a process of its own.
func TestJoinOfRealShards(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command, and the standard library under its overlay")
	}
	dir := t.TempDir()
	run := func(in, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = in, append(os.Environ(), "GOWORK=off", "LOCKGRAPH=graphdir="+filepath.Join(dir, "graphs"))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	run(".", "go", "build", "-o", dir, "../../lockgraph")
	for _, test := range []string{"TestSell", "TestAudit"} {
		run(shop.Dir, filepath.Join(dir, "lockgraph"), "test", "-count=1", "-run="+test, "./till")
	}
	expect(t, shop, "-test=false ./till ./stock "+filepath.Join(dir, "graphs"), 1,
		"no single process", "1 of 2 possible edges", "unknown to the analyzer:\n    stock.Shelf.mu -> till.Till.mu at stock/stock.go:30\n\n", "cycles: 1", "!"+filepath.Join("testdata", "shop"))
}
