package provoke

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

func siteAt(line int) overlay.Site { return overlay.Site{Func: "Get", File: "pool.go", Line: line} }

func delays(steps []overlay.Step, line int) bool {
	return slices.ContainsFunc(steps, func(s overlay.Step) bool { return s.At.Line == line })
}

// model plays a test with points at lines 1 to 8. A delay at line 3 leads to line 9, and one there too to a hang.
func model(plan overlay.Plan) trial {
	time.Sleep(10 * time.Millisecond)
	tr := trial{steps: plan.Steps, wall: 10 * time.Millisecond}
	tr.Elapsed, tr.Concurrent = tr.wall, true
	for line := 1; line <= 8 || line == 9 && delays(plan.Steps, 3); line++ {
		tr.Points = append(tr.Points, overlay.Point{Site: siteAt(line), Path: "/pool.go", Visits: 2})
	}
	for _, s := range plan.Steps {
		tr.Effects = append(tr.Effects, overlay.Effect{Visit: s.From, Before: -1, Meanwhile: []int{0}})
	}
	tr.Hung = delays(plan.Steps, 3) && delays(plan.Steps, 9)
	tr.failed = tr.Hung
	return tr
}

// searchModel runs a search on one slot, in fake time, and returns it with the schedules that it tried.
func searchModel(t *testing.T, seed uint64, run func(overlay.Plan) trial, suspicions ...*suspicion) (s *search, tried [][]overlay.Step) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s = newSearch([]*test{{name: "TestPool"}}, func(_ context.Context, _ *test, plan overlay.Plan) trial {
			tried = append(tried, plan.Steps)
			return run(plan)
		}, seed, 1)
		s.processes, s.progress, s.suspicions = 1, new(cli.Env).Progress(), suspicions
		s.search(t.Context(), 5*time.Second)
		s.shrinkAll(t.Context())
	})
	return s, tried
}

func TestANewPointIsTriedUnderTheScheduleThatReachedIt(t *testing.T) {
	for seed := range uint64(20) {
		s, _ := searchModel(t, seed, model)
		if len(s.hangs) != 1 || s.runs > 40 {
			t.Fatalf("seed %d: %d hangs in %d runs", seed, len(s.hangs), s.runs)
		}
		if h := s.hangs[0]; len(h.witness.steps) != 2 || h.repeated != attempts || h.witness.steps[0].Times != 1 || len(h.witness.steps[0].Until) != 1 {
			t.Fatalf("seed %d: it was shrunk to %+v, which hung %d times", seed, h.witness.steps, h.repeated)
		}
	}
}

func TestTheSeedDecidesTheSchedules(t *testing.T) {
	_, first := searchModel(t, 1, model)
	_, again := searchModel(t, 1, model)
	_, other := searchModel(t, 2, model)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
		t.Errorf("seed 1 gave\n%v\nand\n%v\nand seed 2\n%v", first, again, other)
	}
}

func TestSuspicionsComeFirst(t *testing.T) {
	met, unmet := &suspicion{ends: []line{{"/pool.go", 5}}}, &suspicion{ends: []line{{"/pool.go", 50}}}
	s, tried := searchModel(t, 1, model, unmet, met)
	if len(tried[0]) > 0 || !delays(tried[1], 5) || met.verdict(s.hangs) != reached || unmet.verdict(s.hangs) != unreached {
		t.Errorf("the verdicts are %s and %s, after %v", met.verdict(s.hangs), unmet.verdict(s.hangs), tried[:2])
	}
}

func TestALuckyHangYieldsToOneThatRepeats(t *testing.T) {
	runs := 0
	s, _ := searchModel(t, 1, func(plan overlay.Plan) trial {
		tr := model(plan)
		runs++
		tr.Hung = tr.Hung || runs == 1
		return tr
	})
	if len(s.hangs) != 1 || s.hangs[0].repeated != attempts {
		t.Errorf("got %d hangs, after %d runs", len(s.hangs), s.runs)
	}
}

func TestALuckyHangIsAimedAt(t *testing.T) {
	runs := 0
	wait := graph.Frame{File: "/pool.go", Line: 7}
	_, tried := searchModel(t, 1, func(plan overlay.Plan) trial {
		tr := model(plan)
		runs++
		if tr.Hung = runs == 2; tr.Hung {
			tr.Hangs = []graph.Report{{Kind: graph.Stuck, Waiters: []graph.Goroutine{{Wait: &graph.Wait{Stack: graph.Stack{wait}}}}}}
		}
		return tr
	})
	// A job is drawn while the one before it runs.
	if !reflect.DeepEqual(tried[1], tried[3]) || !delays(tried[5], wait.Line) || !delays(tried[6], wait.Line) {
		t.Errorf("it tried %v", tried[:7])
	}
}

func TestShrinkingLeavesNoHangToAToss(t *testing.T) {
	for _, c := range []struct{ given, needed int }{{0, 2}, {2, 2}, {1, 0}} {
		runs := 0
		run := func(steps []overlay.Step) trial {
			tr := trial{steps: steps}
			tr.Points, tr.Effects = []overlay.Point{{Site: siteAt(1), Recvs: 3}}, make([]overlay.Effect, len(steps))
			runs++
			tr.Hung = len(steps) > 0 && (c.needed == 0 || steps[0].Prefer == c.needed || steps[0].Prefer == 0 && runs%4 > 0)
			return tr
		}
		h := &hang{witness: run([]overlay.Step{{At: siteAt(1), From: 1, Times: 1, Prefer: c.given}})}
		if (shrinker{h, run}).shrink(); h.witness.steps[0].Prefer != c.needed || h.repeated != attempts {
			t.Errorf("%+v: it was shrunk to %+v, which hung %d times", c, h.witness.steps, h.repeated)
		}
	}
}

func TestWhichHangsAreOne(t *testing.T) {
	for _, c := range []struct {
		kind        graph.Kind
		first, next []int
		hangs       int
	}{
		{graph.Stuck, []int{1, 2}, []int{2, 3}, 1},
		{graph.Stuck, []int{1}, []int{3}, 2},
		{graph.Deadlock, []int{1, 2}, []int{2, 1}, 1},
		{graph.Deadlock, []int{1, 2}, []int{2, 3}, 2},
	} {
		s, pool := new(search), new(test)
		for _, lines := range [][]int{c.first, c.next} {
			r := graph.Report{Kind: c.kind}
			for _, n := range lines {
				r.Waiters = append(r.Waiters, graph.Goroutine{Wait: &graph.Wait{Stack: graph.Stack{{File: "/pool.go", Line: n}}}})
			}
			s.found(pool, trial{Outcome: overlay.Outcome{Hangs: []graph.Report{r}}})
		}
		if len(s.hangs) != c.hangs {
			t.Errorf("%+v: got %d hangs", c, len(s.hangs))
		}
	}
}

func TestATestThatFailsBesideOthersRunsAlone(t *testing.T) {
	for _, unlucky := range []int{1, 3} { // the calm run, and one that no step has acted on
		runs := 0
		s, _ := searchModel(t, 1, func(plan overlay.Plan) trial {
			tr := model(plan)
			if runs++; runs == unlucky {
				tr.failed, tr.Hung = true, false
				clear(tr.Effects)
			}
			return tr
		})
		if test := s.tests[0]; test.slots(8) != 8 || test.failure != nil || len(s.hangs) != 1 {
			t.Errorf("run %d: it takes %d slots of 8, has failed %d times, and has %d hangs", unlucky, test.slots(8), test.failures, len(s.hangs))
		}
	}
}

func TestNearestLineIsWrongWhenALikeOperationMovesCloser(t *testing.T) {
	pool, s := new(test), new(search)
	pool.learn(trial{Outcome: overlay.Outcome{Trace: overlay.Trace{Points: []overlay.Point{{Site: siteAt(21)}, {Site: siteAt(31)}}}}})
	// Lines 10 and 20 have both moved down by 11.
	steps := s.relocate(pool, []overlay.Step{{At: siteAt(10), Until: []overlay.Site{siteAt(20)}}})
	if steps[0].At.Line != 21 || steps[0].Until[0].Line != 21 || len(s.remarks) != 2 {
		t.Errorf("got %+v, with the remarks %q", steps, s.remarks)
	}
}

func TestSchedulesOfEveryRelease(t *testing.T) {
	text, err := os.ReadFile("testdata/schedule-v1.json")
	var f replayFlag
	if err != nil || f.Set(string(text)) != nil {
		t.Fatal("cannot read the schedule: ", err)
	}
	command := new(options).replayCommand(&test{pattern: "^Test$/it's"}, f.Steps)
	if want := `lockgraph provoke -run '^Test$/it'\''s' -replay '` + strings.TrimSpace(string(text)) + "'"; command != want {
		t.Errorf("got  %s\nwant %s", command, want)
	}
	for text, cause := range map[string]string{
		`{"version":2,"steps":7}`: "upgrade", `{}`: "no version", `{"version":1,"steps":[{}]}`: "needs a site",
		`{"version":1,"ste`: "not a schedule", `{"version":1,"steps":[{"at":{"op":"nap"}}]}`: `"nap" is no operation`,
	} {
		if err := new(replayFlag).Set(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
}
