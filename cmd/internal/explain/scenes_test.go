package explain

import (
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

var dumpKinds = []string{"debug=2", "debug=1", "panic", "signal"}

func TestDeadlocks(t *testing.T) {
	const certain, likely = false, true
	for _, test := range []struct {
		scene  string
		ring   int
		likely bool // in a dump with addresses
		// needsAddresses says that a profile cannot show this deadlock.
		needsAddresses bool
	}{
		{scene: "kilns", ring: 2, likely: certain},
		{scene: "accounts", ring: 3, likely: certain, needsAddresses: true},
		{scene: "neighbour", ring: 2, likely: certain, needsAddresses: true},
		{scene: "generic", ring: 2, likely: likely},
		{scene: "packages", ring: 2, likely: likely},
		{scene: "lockers", ring: 2, likely: likely},
		{scene: "started", ring: 2, likely: likely},
		{scene: "stringer", ring: 1, likely: likely},
		{scene: "upgrade", ring: 1, likely: likely},
		{scene: "deferred", ring: 1, likely: certain},
		{scene: "deep", ring: 1, likely: likely, needsAddresses: true},
		{scene: "once", ring: 1, likely: likely},
		{scene: "element", ring: 1, likely: certain},
		{scene: "reread", ring: 2, likely: certain},
		{scene: "channel", ring: 2, likely: likely},
		{scene: "group", ring: 2, likely: likely},
		{scene: "callline", ring: 1, likely: certain},
		{scene: "spot", ring: 2, likely: likely, needsAddresses: true},
		{scene: "retaken", ring: 2, likely: likely},
		{scene: "locals", ring: 2, likely: likely},
		{scene: "table", ring: 5, likely: likely, needsAddresses: true},
		{scene: "wrapper", ring: 1, likely: certain},
		{scene: "anyworker", ring: 2, likely: likely, needsAddresses: true},
		{scene: "sendfirst", ring: 2, likely: likely},
		{scene: "errgroup", ring: 1, likely: likely},
		{scene: "semaphore", ring: 1, likely: likely},
		{scene: "turnstile", ring: 1, likely: likely},
		{scene: "sql", ring: 1, likely: likely},
	} {
		for _, kind := range dumpKinds {
			if kind == "debug=1" && test.needsAddresses {
				continue
			}
			t.Run(test.scene+"/"+kind, func(t *testing.T) {
				a := answerTo(t, dumpOf(t, test.scene, kind))
				if a.verdict != hangs || strings.Count(a.text, "lockgraph: ") != 1 || a.snapshot.Reports[0].Kind != graph.Deadlock {
					t.Fatalf("want one deadlock, got:\n%s", a.text)
				}
				r := a.snapshot.Reports[0]
				checkContains(t, r.String(), marked(t, test.scene)...)
				// Which addresses a dump shows is up to the compiler, so a likely ring may turn out certain.
				if len(r.Waiters) != test.ring || r.Likely && !test.likely && kind != "debug=1" {
					t.Errorf("want a ring of %d, likely: %v, got:\n%s", test.ring, test.likely, r)
				}
			})
		}
	}
}

func TestHealthyProgramsNameTheHolder(t *testing.T) {
	for _, scene := range []string{"busy", "readers", "cond", "retake", "conditional", "tree", "ordered", "loop", "sweep", "consumer", "timeout", "worker", "nospot", "crowd", "outside"} {
		for _, kind := range dumpKinds {
			t.Run(scene+"/"+kind, func(t *testing.T) {
				a := answerTo(t, dumpOf(t, scene, kind))
				if a.verdict != noHang || len(a.snapshot.Deadlocks()) > 0 || strings.Contains(a.text, "holder is unknown") {
					t.Fatalf("want no deadlock, and a holder for every lock, got:\n%s", a.text)
				}
				checkContains(t, a.text, "held by", "no hang found")
				checkContains(t, a.text, marked(t, scene)...)
			})
		}
	}
}

func TestBystandersAreCounted(t *testing.T) {
	for _, kind := range dumpKinds {
		checkContains(t, answerTo(t, dumpOf(t, "kilns", kind)).text, "and 1,200 goroutines wait behind these")
	}
}

func TestMatchByClassIsSaid(t *testing.T) {
	checkContains(t, answerTo(t, dumpOf(t, "packages", "debug=1")).text, "(likely, not certain)", "is matched by class")
}

func TestMarkedAddressesAreNotTrusted(t *testing.T) {
	clean := dumpOf(t, "accounts", "debug=2")
	var doubted strings.Builder
	for line := range strings.Lines(clean) {
		if strings.HasPrefix(line, "main.Transfer(") {
			line = "main.Transfer(0xc000010000?, 0xc000010000?, 0x0?)\n"
		}
		doubted.WriteString(line)
	}
	a := answerTo(t, doubted.String())
	checkContains(t, a.text, "lockgraph: deadlock:", "(likely, not certain)")
	if strings.Contains(a.text, "0xc00001") {
		t.Errorf("an address marked ? was used:\n%s", a.text)
	}
}

func TestLeakedLock(t *testing.T) {
	for _, kind := range dumpKinds {
		a := answerTo(t, dumpOf(t, "leak", kind))
		checkContains(t, a.text, "stuck: 2 goroutines wait in", "no goroutine in the dump holds", "this could explain it: leak at signals.go:")
		if a.verdict != hangs || a.snapshot.Reports[0].Kind != graph.Stuck {
			t.Errorf("%s: want a stuck wait, got:\n%s", kind, a.text)
		}
	}
}

func TestAllAsleep(t *testing.T) {
	a := answerTo(t, dumpOf(t, "channel", "asleep"))
	checkContains(t, a.snapshot.Reports[0].String(), marked(t, "channel")...)

	a = answerTo(t, dumpOf(t, "idle", "asleep"))
	checkContains(t, a.text, "lockgraph: deadlock: all goroutines are asleep", "[chan receive]", "main.gate.pass")
	if a.verdict != hangs {
		t.Errorf("verdict = %v, want Hangs", a.verdict)
	}
}
