package provoke

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
	"github.com/lockgraph/lockgraph/cmd/internal/gocmd"
)

// TestMain lets this binary stand in for lockgraph, which a test binary consults, and a test interrupts.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	env, err := cli.ProcessEnv()
	if err != nil {
		panic(err)
	}
	app := cli.App{Commands: []*cli.Command{Command, gocmd.Test}}
	os.Exit(app.Run(context.Background(), env, os.Args[1:]))
}

func inShop(t *testing.T) clitest.Call {
	t.Helper()
	if testing.Short() {
		t.Skip("builds much of the standard library")
	}
	return clitest.Call{Dir: "../../../testdata/overlay/shop", Env: []string{"LOCKGRAPH=deadlock=300ms", "GOWORK=off", "GOPROXY=off"}}
}

// want checks the status, and that the output matches each regular expression, or does not if that starts with "!".
func want(t *testing.T, got clitest.Outcome, status int, patterns ...string) {
	t.Helper()
	text := got.Stdout + got.Stderr
	wrong := slices.DeleteFunc(patterns, func(pattern string) bool {
		expr, negated := strings.CutPrefix(pattern, "!")
		return regexp.MustCompile("(?m)"+expr).MatchString(text) != negated
	})
	if got.Status != status || len(wrong) > 0 {
		t.Fatalf("status %d, want %d and %q in:\n%s", got.Status, status, wrong, text)
	}
}

// marked returns the place of the fixture's line that ends in a comment.
func marked(t *testing.T, call clitest.Call, comment string) string {
	t.Helper()
	src, err := os.ReadFile(filepath.Join(call.Dir, "rare/rare.go"))
	before, _, found := strings.Cut(string(src), "// "+comment+"\n")
	if err != nil || !found {
		t.Fatalf("no line is marked %q: %v", comment, err)
	}
	return fmt.Sprintf(`rare\.go:%d`, strings.Count(before, "\n")+1)
}

func TestFindShrinkReplayAndRepair(t *testing.T) {
	shop := inShop(t)
	passes := marked(t, shop, "passes")
	got := shop.Run(t, Command, "-run=^TestPass$", "./rare")
	want(t, got, 1, `^lockgraph: stuck: .* for h\.parcels`, passes, `!t\.signal`,
		`hung when\n    .*rare\.go:\d+`)
	schedule := regexp.MustCompile(`(?m)^    lockgraph provoke -run '\^TestPass\$' -replay '(.*)' example.com/shop/rare$`).FindStringSubmatch(got.Stdout)
	if schedule == nil {
		t.Fatalf("there is no replay command in:\n%s", got.Stdout)
	}

	want(t, shop.Run(t, Command, "-run=^TestPass$", "-replay", schedule[1], "./rare"), 1, `the replay hung`)

	// Several schedules hang, and any may be found. The edits are tried with the one that delays the sender.
	lateSender := fmt.Sprintf(`{"version":1,"steps":[{"at":{"op":"send","func":"Pass","file":"rare.go","line":%s},"from":1,"times":1,"for_ns":300000000}]}`, strings.TrimPrefix(passes, `rare\.go:`))
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS(filepath.Dir(shop.Dir))); err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(root, "shop/rare/rare.go")
	src, _ := os.ReadFile(file)
	shop.Dir = filepath.Join(root, "shop")
	replayAfter := func(edits ...string) clitest.Outcome {
		if err := os.WriteFile(file, []byte(strings.NewReplacer(edits...).Replace(string(src))), 0o666); err != nil {
			t.Fatal(err)
		}
		return shop.Run(t, Command, "-run=^TestPass$", "-replay", lateSender, "./rare")
	}
	want(t, replayAfter(), 1, `Shut \(rare\.go:\d+\).* ran between the Lock at `+marked(t, shop, "checks")+` and the send at `+passes)
	want(t, replayAfter("package rare\n", "package rare\n\n\n"), 1, `^lockgraph: stuck: `, `is taken to have moved to line`, `the replay hung`)
	want(t, replayAfter("make(chan int)", "make(chan int, 1)"), 0, `the replay passed in 20 runs`)
	want(t, replayAfter("h.parcels <- parcel // passes", "h.PassSafely(parcel)"), 2, `sites are gone: TestPass does not come to the send at `+passes+` in Pass`)
}

func TestEachSuspicionHasAVerdict(t *testing.T) {
	got := inShop(t).Run(t, Command, "-json", "-run=^TestWeigh$", "./rare")
	var r result
	if err := json.Unmarshal([]byte(got.Stdout), &r); err != nil || got.Status != 1 || r.Version != 1 || len(r.Hangs) != 1 || len(r.Hangs[0].Delays) == 0 {
		t.Fatalf("%v: %+v", err, got)
	}
	cycles := map[verdict]string{}
	for _, u := range r.Suspicions {
		switch u.Check {
		case "unordered":
			t.Errorf("%s repeats a cycle", u.Message)
		case "cycle":
			cycles[u.Verdict] += u.Message
		}
	}
	if len(cycles) != 2 || !strings.Contains(cycles[reproduced], "Scales") || !strings.Contains(cycles[unreached], "Safe") {
		t.Errorf("the cycles are %q", cycles)
	}
}

func TestAHangBehindATestsOwnTimer(t *testing.T) {
	shop := inShop(t)
	want(t, shop.Run(t, Command, "-failfast", "-run=Watchdog", "./rare"), 1, `^lockgraph: stuck: `, marked(t, shop, "passes"), `TestWatchdog gave up waiting for this`)
}

func TestCorrectTestsDoNotHang(t *testing.T) {
	want(t, inShop(t).Run(t, Command, "-for=6s", "-seed=1", "-run=Clean|Broken", "./rare"), 0, `!^lockgraph: (stuck|deadlock)`, `!TestCleanBubble`,
		`reached, but did not hang.*\n(    .*\n)*    .*cycle: Scales`,
		`no finding:\n(    .*\n)*    TestCleanImpatient .* failed: rare_test\.go:\d+: no answer`,
		`not searched:\n    TestBroken .* always`,
		`^lockgraph: no hang in \d+ runs of \d tests \(.*-seed=1\); 1 test had no two goroutines to reorder; other schedules may still hang$`)
}

func TestOtherToolchains(t *testing.T) {
	toolchains := strings.Fields(os.Getenv("LOCKGRAPH_TEST_TOOLCHAINS"))
	if len(toolchains) == 0 {
		t.Skip("set LOCKGRAPH_TEST_TOOLCHAINS, to go1.27.3 for example")
	}
	for _, toolchain := range toolchains {
		shop := inShop(t)
		shop.Env = append(shop.Env, "GOTOOLCHAIN="+toolchain, "GOPROXY="+os.Getenv("GOPROXY"))
		want(t, shop.Run(t, Command, "-run=^Test(Pass|Weigh)$", "./rare"), 1, `^lockgraph: stuck: .* for h\.parcels`, `^lockgraph: deadlock: `, `^lockgraph: 2 hangs`)
	}
}

func TestWhatCannotBeSearched(t *testing.T) {
	shop := inShop(t)
	want(t, shop.Run(t, Command, "-run=Broken", "./rare"), 2, `no test could be searched`)
	want(t, shop.Run(t, Command, "-run=Missing", "./rare"), 2, `there are no tests to run`)
	want(t, shop.Run(t, Command, "./missing"), 2, `missing`)
	want(t, shop.Run(t, Command, "-for=0"), 2, `-for must be positive`)
	want(t, shop.Run(t, Command, `-replay={"version":1}`, "./rare"), 2, `a schedule is for one test`)
}
