package gocmd

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// line returns a pattern for the line of package depot that ends in a comment.
func (p project) line(comment string) string {
	for _, file := range []string{"depot.go", "depot_test.go"} {
		lines := strings.Split(p.read(filepath.Join("depot", file)), "\n")
		if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasSuffix(l, "// "+comment) }); i >= 0 {
			return fmt.Sprintf(`\S*%s:%d\b`, file, i+1)
		}
	}
	p.Fatalf("no line is marked %q", comment)
	return ""
}

func TestWaitsOfEveryKind(t *testing.T) {
	t.Parallel()
	p := inShop(t).with("LOCKGRAPH_CACHE=" + t.TempDir())
	stuck := `lockgraph: stuck: .* for b\.parcels.*, which only Belt\.run receives from, at ` + p.line("receives") + `; no goroutine runs Belt\.run`
	p.with("LOCKGRAPH=deadlock=100ms").lockgraph("test", "-vet=off", "-run=LoadAfterStop", "./depot").want(1,
		"^"+stuck+"$", `for b\.parcels.* at `+p.line("loads"), `made at `, `FAIL: a test can never go on: the garbage collector`, `while running TestLoadAfterStop`, `!t\.signal`)

	binary := filepath.Join(t.TempDir(), "depot.exe")
	p.lockgraph("test", "-c", "-vet=off", "-o", binary, "./depot").want(0)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	consult, _ := json.Marshal([]string{self, "test", consultFlag, p.dir, ""})
	p = p.with(asCommand+"=1", overlay.ConsultVariable+"="+string(consult))
	p.dir = filepath.Join(p.dir, "depot")
	inRoot := inShop(t)
	for _, c := range []struct {
		test, settings, timeout string
		status                  int
		want                    []string
	}{
		{"AllAsleep", "deadlock=100ms", "5m", 1, []string{stuck + "$", `no goroutine or timer is left`}},
		{"Reachable", "deadlock=100ms", "1s", 2, []string{`(?s)^    stuck: .*panic: test timed out.*` + stuck + ` \(likely, not certain\)`, `!FAIL`}},
		{"OwnTimer", "", "5m", 1, []string{`(?s)--- FAIL: TestOwnTimer.*too slow\n +` + stuck, `waits for loaded.* at ` + inRoot.line("gives up")}},
		{"WrongAnswer", "", "5m", 1, []string{`got 1`, `!lockgraph`}},
		{"Pipe", "deadlock=100ms", "1s", 2, []string{`(?s)panic: test timed out.*lockgraph: stall: .* for readers.*waits for I/O in io\.ReadAll at ` + inRoot.line("reads"), `!stuck|FAIL`}},
		{"ShutTwice", "deadlock=100ms", "1m", 1, []string{`^lockgraph: deadlock: .* waits for g\.mu, which it already holds$`, inRoot.line("shuts")}},
		{"Leak", "", "5m", 0, []string{`!lockgraph`}},
		{"Leak|TestCleanIdleBelt", "leaks=1", "5m", 1, []string{`^lockgraph: stuck: `, `left behind by TestLeak$`, `can never wake`, `!IdleBelt`}},
		{"Clean.*", "leaks=1,deadlock=100ms", "5m", 0, []string{
			`no fault: .* not shared yet`, `no fault: .* only after a wait for depot\.Route\.over`, `no fault: the directive at depot\.go`, `!lockgraph: (deadlock|stuck|cycle|FAIL)`,
		}},
		{"CleanLongWait", "stall=100ms", "5m", 0, []string{`!lockgraph`}},
		{"JoinedByTheTest", "", "5m", 1, []string{`^lockgraph: cycle: `, `FAIL: the cycle`}},
		{"JoinedByTheTest", "cycle=warn", "5m", 0, []string{`^lockgraph: cycle: `, `!FAIL`}},
	} {
		t.Run(c.test+"/"+c.settings, func(t *testing.T) {
			t.Parallel()
			in := p.with("LOCKGRAPH=" + c.settings)
			in.T = t
			in.run(binary, "-test.timeout="+c.timeout, "-test.run=^(Test"+c.test+")$").want(c.status, append(c.want, `!DATA RACE|not all of the source`)...)
		})
	}
	if strings.HasPrefix(runtime.Version(), "go1.26") { // Later ones have only timers that their channels know of.
		p.with("LOCKGRAPH=deadlock=100ms", "GODEBUG=asynctimerchan=1").run(binary, "-test.run=^TestOwnTimer$").want(1,
			`too slow\n +lockgraph: stuck`, `waits for loaded.* at `+inRoot.line("gives up"), `!can never go on`)
	}
}

func TestABinaryReportsWhatItCanProve(t *testing.T) {
	t.Parallel()
	p, dir := inShop(t), t.TempDir()
	binary := filepath.Join(dir, "courier.exe")
	p.lockgraph("build", "-o", binary, "./cmd/courier").want(0)
	cmd := p.with("LOCKGRAPH=stall=10ms,graphdir=" + dir).command(binary)
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	report, _ := bufio.NewReader(stderr).ReadString('\n')
	if err := stdin.Close(); err != nil || cmd.Wait() != nil {
		t.Fatalf("it ended with %v: %v", cmd.ProcessState, err)
	}
	outcome{t: t, output: report}.want(0, `^lockgraph: stuck: goroutine \d+ waits in depot\.\(\*Belt\)\.Load for the send at depot\.go:\d+, which the garbage collector has proved`)

	snapshots, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, command := range []string{"explain", "graph"} {
		p.with("LOCKGRAPH_CACHE="+dir).lockgraph(command, snapshots[0], "./cmd/courier").want(1,
			`^lockgraph: stuck: .*no goroutine runs Belt\.run$`, `^lockgraph: stuck: .*no goroutine runs Belt\.run \(likely, not certain\)$`)
	}
}
