package agent

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
)

func TestOnlyACertainHangEndsATest(t *testing.T) {
	const never, soon = 0, 3 * time.Second
	test := Config{Test: true}
	for name, c := range map[string]struct {
		config         Config
		settings       string
		scene          scene
		lasts, failsAt time.Duration
		printed        int
	}{
		"a ring":                        {test, "", scene{relocks: true}, time.Minute, soon, 1},
		"a ring beside the test":        {test, "", scene{relocks: true, startedBy: "TestPay"}, time.Minute, soon, 1},
		"as set":                        {test, "stall=1m, deadlock=10s", scene{relocks: true}, time.Minute, 10 * time.Second, 1},
		"a ring that ends":              {test, "", scene{relocks: true}, 2 * time.Second, never, 0},
		"switched off":                  {test, "deadlock=0", scene{relocks: true, leaked: true}, time.Minute, never, 1},
		"with panic":                    {test, "panic=1", scene{relocks: true}, time.Second, never, 1},
		"suppressed":                    {Config{Test: true, Suppressions: "* bank.go"}, "", scene{relocks: true, leaked: true}, time.Minute, never, 0},
		"in a program":                  {Config{}, "", scene{relocks: true}, time.Minute, never, 0},
		"a hand-off in the source":      {test, "", scene{relocks: true, answer: findsNothing}, time.Minute, never, 0},
		"a hand-off without source":     {test, "", scene{relocks: true, maybeHandedOff: true}, time.Minute, never, 0},
		"no hand-off in the source":     {test, "", scene{relocks: true, maybeHandedOff: true, answer: finds(graph.Deadlock, certain)}, time.Minute, soon, 1},
		"an ignored ring":               {test, "", scene{relocks: true, answer: finds(graph.Deadlock, ignored)}, time.Minute, never, 0},
		"proved by the collector":       {test, "", scene{leaked: true, answer: finds(graph.Stuck, certain)}, time.Minute, soon, 1},
		"proved, although ignored":      {test, "", scene{leaked: true, answer: finds(graph.Stuck, ignored)}, time.Minute, soon, 1},
		"proved against the source":     {test, "", scene{leaked: true, answer: findsNothing}, time.Minute, soon, 1},
		"proved without source":         {test, "", scene{leaked: true}, time.Minute, soon, 1},
		"all asleep without source":     {test, "", scene{asleep: true}, time.Minute, soon, 1},
		"a leak that stops no test":     {test, "", scene{leaked: true, startedBy: "TestPay"}, time.Minute, never, 0},
		"likely":                        {test, "", scene{answer: finds(graph.Stuck, likely)}, 10 * time.Minute, never, 1},
		"likely, but not for that long": {test, "", scene{answer: finds(graph.Stuck, likely)}, 29 * time.Second, never, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p, lived := watched(t, c.config, c.settings, c.scene, c.lasts)
			if lived != c.failsAt {
				t.Errorf("failed after %v, want %v", lived, c.failsAt)
			}
			if n := p.printedTimes("lockgraph: deadlock:") + p.printedTimes("lockgraph: stuck:"); n != c.printed {
				t.Errorf("want %d reports in:\n%s", c.printed, &p.output)
			}
		})
	}
}

func TestAGuessIsWithdrawnWhenItsWaitEnds(t *testing.T) {
	p, _ := watched(t, Config{Test: true}, "", scene{answer: finds(graph.Stuck, likely)}, time.Minute)
	if p.printedTimes("lockgraph: withdrawn stuck:") != 1 {
		t.Errorf("it printed:\n%s", &p.output)
	}
}

func TestAWaitThatEndsDuringTheAnswerIsNotReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{Test: true}, "")
		p.enter(scene{asleep: true, answer: func(q consult.Question) consult.Answer {
			p.do(func() { p.scene = scene{} })
			return finds(graph.Stuck, certain)(q)
		}})
		if p.look(true, true); !p.exitedAt.IsZero() || p.output.Len() > 0 {
			t.Errorf("exited at %v, having printed:\n%s", p.exitedAt, &p.output)
		}
	})
}

func TestLookingCostsLittle(t *testing.T) {
	if p, _ := watched(t, Config{Test: true}, "", scene{}, 2*time.Second); p.surveys > 0 {
		t.Errorf("a short wait was surveyed %d times", p.surveys)
	}
	if p, _ := watched(t, Config{Test: true}, "", scene{answer: findsNothing}, 10*time.Minute); p.surveys > 60 || len(p.questions) != 5 {
		t.Errorf("ten minutes took %d surveys and %d questions", p.surveys, len(p.questions))
	}
	for settings, want := range map[string]int{"": 5, "stall=0": 0} {
		if p, _ := watched(t, Config{}, settings, scene{}, 10*time.Minute); p.proofs != want || p.surveys+len(p.questions) > 0 {
			t.Errorf("with %q, a program ran %d collections, want %d", settings, p.proofs, want)
		}
	}
}

func TestFailedWaitsForADeadlockNotYetReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{Test: true}, "")
		p.scene = scene{since: time.Now(), relocks: true, startedBy: "TestPay"}
		p.Failed(true)
		if p.exitedAt.IsZero() || p.printedTimes("lockgraph: deadlock: goroutine 7 waits for from.mu") != 1 {
			t.Errorf("exited at %v, having printed:\n%s", p.exitedAt, &p.output)
		}
	})
}

func TestAnEarlyExitTellsOfADeadlockKeptBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(Config{Test: true}, "")
		p.enter(scene{relocks: true})
		time.Sleep(time.Second)
		if code := p.Exiting(5); code != 5 || p.printedTimes("lockgraph: deadlock: goroutine 7") != 1 {
			t.Errorf("status %d, having printed:\n%s", code, &p.output)
		}
	})
}

func TestLeaks(t *testing.T) {
	for name, c := range map[string]struct {
		settings       string
		scene          scene
		passed, failed bool
		printed        int
	}{
		"proved":               {"leaks=1", scene{leaked: true, startedBy: "TestPay"}, true, true, 1},
		"likely":               {"leaks=1", scene{startedBy: "TestPay", answer: finds(graph.Stuck, likely)}, true, false, 1},
		"ignored":              {"leaks=1", scene{leaked: true, startedBy: "TestPay", answer: finds(graph.Stuck, ignored)}, true, false, 0},
		"not a test's":         {"leaks=1", scene{leaked: true, startedBy: "TestMain"}, true, false, 0},
		"after a failing test": {"leaks=1", scene{leaked: true, startedBy: "TestPay"}, false, false, 0},
		"by default":           {"", scene{leaked: true, startedBy: "TestPay"}, true, false, 0},
	} {
		p := start(Config{Test: true}, c.settings)
		p.enter(c.scene)
		if failed := p.Failed(c.passed); failed != c.failed || p.printedTimes("left behind by TestPay") != c.printed || p.Failed(false) != failed {
			t.Errorf("%s: failed is %t, having printed:\n%s", name, failed, &p.output)
		}
	}
}

func TestPredictions(t *testing.T) {
	withdrawn := cycle(2, 3)
	withdrawn.Withdrawn = true
	excuses := func(consult.Question) consult.Answer { return consult.Answer{Excuses: []string{"it is joined"}} }
	for name, c := range map[string]struct {
		settings string
		reports  []graph.Report
		answer   func(consult.Question) consult.Answer
		failed   bool
		want     string
	}{
		"without source":    {"", []graph.Report{cycle(2, 3)}, nil, true, "may have been missed: no command"},
		"excused":           {"", []graph.Report{cycle(2, 3)}, excuses, false, "the cycle at bank.go:3 is no fault: it is joined"},
		"a warning":         {"cycle=warn", []graph.Report{cycle(2, 3)}, nil, false, "lockgraph: cycle: "},
		"withdrawn":         {"", []graph.Report{cycle(2, 3), withdrawn}, nil, false, ""},
		"another withdrawn": {"", []graph.Report{cycle(2, 3), cycle(4, 5), withdrawn}, nil, true, "FAIL: the cycle at bank.go:5"},
	} {
		p := start(Config{Test: true}, c.settings)
		p.answer = c.answer
		for _, r := range c.reports {
			p.report(r)
		}
		if failed := p.Failed(true); failed != c.failed || !strings.Contains(p.output.String(), c.want) || c.want == "" && p.output.Len()+len(p.questions) > 0 {
			t.Errorf("%s: failed is %t, having printed:\n%s", name, failed, &p.output)
		}
	}
}

func TestATimeoutEndsWithItsCause(t *testing.T) {
	p := start(Config{Test: true}, "")
	p.enter(scene{answer: finds(graph.Stuck, likely)})
	p.TimedOut()
	if p.printedTimes("\n    stuck: goroutine 7 waits") != 1 || !strings.Contains(p.lastWords, "\nlockgraph: stuck: goroutine 7 waits") {
		t.Errorf("above the dump:\n%s\nbelow it:\n%s", &p.output, p.lastWords)
	}
}

func TestAFailureGetsALeadOnlyAfterAWait(t *testing.T) {
	for name, c := range map[string]struct {
		pause     Pause
		startedBy string
		leads     int
	}{
		"its timer fired":            {Pause{Goroutine: 1, Glances: 3, Fired: true}, "TestMain", maxLeads},
		"its goroutine is parked":    {Pause{Goroutine: 1, Glances: 3}, "TestPay/card", maxLeads},
		"another test's is parked":   {Pause{Goroutine: 1, Glances: 3}, "TestPayAll", 0},
		"it failed without the wait": {Pause{Goroutine: 1, Glances: 1, Fired: true}, "TestPay", 0},
	} {
		p := start(Config{Test: true}, "")
		p.scene = scene{since: time.Now().Add(-time.Second), startedBy: c.startedBy, pause: c.pause, answer: finds(graph.Stuck, likely)}
		var log strings.Builder
		for range 2 * maxLeads {
			p.TestFails("TestPay", &log)
		}
		if n := strings.Count(log.String(), "lockgraph: stuck:"); n != c.leads {
			t.Errorf("%s: %d leads, want %d", name, n, c.leads)
		}
	}
}
