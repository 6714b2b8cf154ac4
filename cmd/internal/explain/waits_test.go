package explain

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

func TestStuckWaitsSayWhoShouldHave(t *testing.T) {
	for scene, cause := range map[string]string{
		"unstarted": "for l.gone, which only link.read closes, at waits.go:",
		"returned":  "no goroutine runs link.read",
		"address":   "works for another instance",
		"skipped":   "taste can return without it at waits.go:",
		"nil":       "which is nil: hopper.empty clears it",
		"spent":     "a timer that has fired already",
		"sqlleak":   "one of these kept its share: ",
		"pipe":      "the waiter would get there itself, at waits.go:",
		"missed":    "which only bell.ring signals",
	} {
		for _, kind := range []string{"debug=2", "signal"} {
			t.Run(scene+"/"+kind, func(t *testing.T) {
				a := answerTo(t, dumpOf(t, scene, kind))
				if a.verdict != hangs || len(a.snapshot.Reports) != 1 || a.snapshot.Reports[0].Kind != graph.Stuck {
					t.Fatalf("want one stuck wait, got:\n%s", a.text)
				}
				checkContains(t, a.text, append(marked(t, scene), cause)...)
			})
		}
	}
}

func TestWaitsThatAreIdleOrCanEnd(t *testing.T) {
	for _, scene := range []string{"parked", "later", "owntap"} {
		for _, kind := range append([]string{"debug=0"}, dumpKinds...) {
			if a := answerTo(t, dumpOf(t, scene, kind)); a.verdict != noHang || len(a.snapshot.Reports) > 0 {
				t.Errorf("%s, %s: want no report, got:\n%s", scene, kind, a.text)
			}
		}
	}
}

func TestProfilesProveRingsOnly(t *testing.T) {
	for _, kind := range []string{"debug=1", "debug=0"} {
		checkContains(t, answerTo(t, dumpOf(t, "sendfirst", kind)).text, "lockgraph: deadlock:")
		checkContains(t, answerTo(t, dumpOf(t, "skipped", kind)).text, append(marked(t, "skipped")[1:], "debug=2", "cannot tell")...)
	}
}

func TestLeakedMarkIsProof(t *testing.T) {
	leaked := strings.ReplaceAll(dumpOf(t, "owntap", "debug=2"), "[chan receive]", "[chan receive (leaked)]")
	profile := strings.Replace(dumpOf(t, "skipped", "debug=1"), "goroutine profile", "goroutineleak profile", 1)
	for _, input := range []string{leaked, profile} {
		for _, text := range []string{answerTo(t, input).text, clitest.Call{Dir: t.TempDir(), Stdin: leaked}.Run(t, Command, "-").Stdout} {
			if checkContains(t, text, "lockgraph: stuck:", "has proved"); strings.Contains(text, "not certain") {
				t.Errorf("a proof is hedged:\n%s", text)
			}
		}
	}
}

func TestChainThatLeavesTheProcess(t *testing.T) {
	clean := dumpOf(t, "outside", "debug=2")
	checkContains(t, answerTo(t, clean).text, "the chain ends outside the process", "waits for I/O in os.(*File).Read at "+marked(t, "outside")[1], "cannot be proved")
	checkContains(t, answerTo(t, afterAnHour(clean)).text, "waits of minutes", "cannot tell")
}

func TestIdleChildOfAnotherGroup(t *testing.T) {
	checkContains(t, answerTo(t, dumpOf(t, "shifts", "debug=2")).text, "no hang found")
}

func TestLockThatWasHandedOver(t *testing.T) {
	checkContains(t, answerTo(t, dumpOf(t, "handed", "debug=2")).text, append(marked(t, "handed"), "held by goroutine", "no hang found")...)
}

func TestPanicUnderLockIsBlamed(t *testing.T) {
	a := answerTo(t, dumpOf(t, "panicked", "debug=2"))
	if checkContains(t, a.text, "took at "+marked(t, "panicked")[0]+" and kept when it panicked"); strings.Contains(a.text, "could explain") {
		t.Errorf("a leak that never ran is blamed:\n%s", a.text)
	}
}

func TestWrappersOfGo121(t *testing.T) {
	old := regexp.MustCompile(`\.gowrap\d+\(`).ReplaceAllString(dumpOf(t, "table", "signal"), ".func9(")
	if a := answerTo(t, old); a.verdict != hangs || strings.Contains(a.text, "does not match") {
		t.Errorf("got:\n%s", a.text)
	}
}

func TestTwoDumpsShowWhoMoved(t *testing.T) {
	first := dumpOf(t, "owntap", "debug=2")
	busy := dumpOf(t, "busy", "debug=2")
	checkContains(t, answerTo(t, busy+busy).text, "not moved since the dump before")

	// Without its runner, the tap seems stuck, until the next dump has its waiter elsewhere.
	runner := regexp.MustCompile(`(?s)goroutine \d+ \[sleep\].*?\n\n`)
	stuck := runner.ReplaceAllString(first, "") + "\n" + strings.Replace(runner.FindString(busy), "goroutine ", "goroutine 9", 1)
	if a := answerTo(t, stuck); a.verdict != hangs {
		t.Fatalf("got:\n%s", a.text)
	}
	if a := answerTo(t, stuck+strings.Replace(stuck, "[chan receive]", "[runnable]", 1)); a.verdict != noHang {
		t.Errorf("a goroutine that has moved is still called stuck:\n%s", a.text)
	}
}

func TestWithoutSourceWaitsAreGrouped(t *testing.T) {
	call := clitest.Call{Dir: t.TempDir(), Stdin: dumpOf(t, "returned", "debug=2")}
	checkContains(t, call.Run(t, Command, "-").Stdout, "[chan send] at ", "in main.(*link).ask", "cannot tell")
	// A receive from nil is also how a goroutine waits for context.Background to end.
	call.Stdin = dumpOf(t, "nil", "debug=2")
	checkContains(t, call.Run(t, Command, "-").Stdout, "[chan receive (nil chan)] at ", "cannot tell")
	call.Stdin = strings.Replace(call.Stdin, "chan receive (nil", "chan send (nil", 1)
	checkStatus(t, call.Run(t, Command, "-"), 1)
}
