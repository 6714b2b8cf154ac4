package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// rings abbreviates reports as their ring, then "+" and their bystanders.
func rings(reports []graph.Report) (text string) {
	for _, r := range reports {
		var ids []graph.GoroutineID
		for _, g := range r.Waiters {
			ids = append(ids, g.ID)
		}
		text += fmt.Sprint(ids, "+", r.Bystanders)
	}
	return text
}

func TestDeadlocks(t *testing.T) {
	for name, c := range map[string]struct {
		s    graph.Snapshot
		want string
	}{
		"two":               {scene(who(holds(fire), wants(water)), who(holds(water), wants(fire))), "[1 2]+0"},
		"three":             {scene(who(holds(fire), wants(water)), who(holds(clay), wants(fire)), who(holds(water), wants(clay))), "[1 3 2]+0"},
		"chain":             {scene(who(holds(fire), wants(water)), who(holds(water)), who(wants(fire))), ""},
		"self":              {scene(who(holds(fire), wants(fire))), "[1]+0"},
		"bystanders":        {scene(who(wants(clay)), who(holds(clay), wants(fire)), who(holds(fire), wants(fire))), "[3]+2"},
		"apart":             {scene(who(holds(fire), wants(fire)), who(holds(water), wants(water)), who(wants(water))), "[1]+0[2]+1"},
		"unknown holder":    {scene(who(holds(fire), wants(water))), ""},
		"hand-off":          {scene(who(holds(fire), wants(baton)), who(holds(baton), wants(fire))), ""},
		"upgrade":           {scene(who(reads(shelf), wants(shelf)), who(reads(shelf))), "[1]+0"},
		"two upgrades":      {scene(who(reads(shelf), wants(shelf)), who(reads(shelf), wants(shelf))), "[1]+1"},
		"downgrade":         {scene(who(holds(shelf), peeks(shelf))), "[1]+0"},
		"queued writer":     {scene(who(reads(shelf), peeks(shelf)), who(wants(shelf)), who(wants(shelf)), who(peeks(shelf))), "[1 2]+2"},
		"reread, no writer": {scene(who(reads(shelf), peeks(shelf))), ""},
		"writer between":    {scene(who(reads(shelf), wants(fire)), who(holds(fire), peeks(shelf)), who(wants(shelf))), "[1 2 3]+0"},
		"dry pool":          {scene(who(holds(oven), wants(oven)), who(holds(oven), wants(oven))), "[1]+0"},
		"both permits":      {scene(who(holds(oven), holds(oven), wants(oven))), "[1]+0"},
		"pool, one at work": {scene(who(holds(oven), wants(oven)), who(holds(oven))), ""},
		"pool, one unknown": {scene(who(holds(oven), wants(oven))), ""},
		"pool and lock":     {scene(who(holds(fire), wants(oven)), who(holds(oven), wants(fire)), who(holds(oven), wants(fire))), "[1 2]+0"},
		"pool behind other": {scene(who(holds(oven), wants(oven)), who(holds(oven), holds(fire), wants(fire))), "[2]+1"},
		"signal":            {scene(who(holds(fire), wants(bell)), who(holds(bell), wants(fire))), "[1 2]+0"},
		"signal, one free":  {scene(who(holds(fire), wants(bell)), who(holds(bell), wants(fire)), who(holds(bell))), ""},
	} {
		if got := rings(c.s.Deadlocks()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCertainRingIsPreferred(t *testing.T) {
	guess := func(g *graph.Goroutine) { g.Holds[0].Likely = true }
	s := scene(who(reads(shelf), guess, wants(fire)), who(holds(fire), wants(shelf)))
	if r := s.Deadlocks()[0]; !r.Likely {
		t.Errorf("a ring through a likely hold is certain:\n%s", r)
	}
	s = scene(who(reads(shelf), guess, wants(fire)), who(holds(fire), wants(shelf)), who(reads(shelf), wants(fire)))
	if r := s.Deadlocks(); rings(r) != "[2 3]+1" || r[0].Likely {
		t.Errorf("got %s, want the certain ring of 2 and 3", r)
	}
}

// randomScene returns a state that real locks could be in.
func randomScene(random *rand.Rand) graph.Snapshot {
	goroutines := make([][]deed, 1+random.IntN(6))
	give := func(d deed) {
		i := random.IntN(len(goroutines))
		goroutines[i] = append(goroutines[i], d)
	}
	for _, lock := range []graph.LockID{fire, water, baton, oven, oven} {
		if random.IntN(5) > 0 {
			give(holds(lock))
		}
	}
	if readers := random.IntN(4); readers == 0 {
		give(holds(shelf))
	} else {
		for range readers {
			give(reads(shelf))
		}
	}
	waits := []deed{wants(fire), wants(water), wants(baton), wants(oven), wants(shelf), peeks(shelf), func(*graph.Goroutine) {}}
	for i := range goroutines {
		goroutines[i] = append(goroutines[i], waits[random.IntN(len(waits))])
	}
	return scene(goroutines...)
}

// neverFinish runs every goroutine that can go on to its end, and returns the rest.
func neverFinish(left []graph.Goroutine) (ids []graph.GoroutineID) {
	for {
		i := slices.IndexFunc(left, func(g graph.Goroutine) bool { return canRun(g, left) })
		if i < 0 {
			break
		}
		left = slices.Concat(left[:i], left[i+1:])
	}
	for _, g := range left {
		ids = append(ids, g.ID)
	}
	return ids
}

func canRun(g graph.Goroutine, all []graph.Goroutine) bool {
	if g.Wait == nil || g.Wait.Lock == baton {
		return true
	}
	inside, writers := 0, 0
	for _, other := range all {
		for _, h := range other.Holds {
			if h.Lock == g.Wait.Lock {
				inside++
				if h.Mode == graph.Exclusive {
					writers++
				}
			}
		}
		if w := other.Wait; w != nil && w.Lock == g.Wait.Lock && w.Mode == graph.Exclusive {
			writers++
		}
	}
	if g.Wait.Mode == graph.Shared {
		return writers == 0
	}
	return inside < max(graph.Index(workshop)[g.Wait.Lock].Capacity, 1)
}

func TestDeadlocksMatchSimulation(t *testing.T) {
	random, deadlocked := rand.New(rand.NewPCG(1, 2)), 0
	for range 10000 {
		s := randomScene(random)
		var got []graph.GoroutineID
		for _, r := range s.Deadlocks() {
			got = append(got, r.Stuck...)
			if len(r.Stuck) != len(r.Waiters)+graph.Count(r.Holders)+r.Bystanders {
				t.Fatalf("the report does not add up to %v:\n%s", r.Stuck, r)
			}
			deadlocked++
		}
		if slices.Sort(got); !slices.Equal(got, neverFinish(s.Goroutines)) {
			t.Fatalf("stuck: got %v, want %v in %+v", got, neverFinish(s.Goroutines), s.Goroutines)
		}
	}
	if deadlocked < 1000 {
		t.Errorf("only %d scenes deadlocked", deadlocked)
	}
}

func TestLongRing(t *testing.T) {
	const n = 20000
	var s graph.Snapshot
	for i := range graph.LockID(n) {
		s.Goroutines = append(s.Goroutines, graph.Goroutine{
			ID: graph.GoroutineID(i + 1), Holds: []graph.Hold{{Lock: i}}, Wait: &graph.Wait{Lock: (i + 1) % n},
		})
	}
	if r := s.Deadlocks(); len(r) != 1 || len(r[0].Waiters) != n {
		t.Errorf("got %d reports, want one ring of %d", len(r), n)
	}
}

func TestVerdict(t *testing.T) {
	young := scene(who(holds(fire), wants(fire), since(time.Millisecond)))
	unwatched, inverted := scene(who(holds(fire)), who(wants(fire), since(time.Hour))), scene()
	unwatched.StallAfter, inverted.Edges = 0, []graph.Edge{{From: fire, To: water}, {From: water, To: fire}}
	reported := young
	reported.Reports = young.Deadlocks()
	for name, c := range map[string]struct {
		s         graph.Snapshot
		want      graph.Health
		unsettled bool
	}{
		"busy":           {scene(who(holds(fire)), who(wants(fire), since(time.Second))), graph.Quiet, false},
		"long wait":      {scene(who(holds(fire)), who(wants(fire), since(time.Minute))), graph.Stalled, false},
		"young ring":     {young, graph.Unknown, true},
		"compiled out":   {graph.Snapshot{Untracked: true, StallAfter: time.Second}, graph.Unknown, false},
		"stall=0":        {unwatched, graph.Unknown, false},
		"order cycle":    {inverted, graph.AtRisk, false},
		"reported ring":  {reported, graph.Deadlocked, false},
		"old ring":       {scene(who(holds(fire), wants(fire), since(time.Second))), graph.Deadlocked, false},
		"ring of a dump": {scene(who(holds(fire), wants(fire))), graph.Deadlocked, false},
	} {
		if v := c.s.Verdict(); v.Health() != c.want || v.Unsettled != c.unsettled {
			t.Errorf("%s: got %s (unsettled: %t), want %s", name, v.Health(), v.Unsettled, c.want)
		}
	}
}

func TestDeadlockIsNotAlsoAStall(t *testing.T) {
	s := scene(who(holds(fire), wants(fire), since(time.Hour)), who(wants(fire), since(time.Hour)))
	if stalls := s.Stalls(time.Second); len(stalls) > 0 {
		t.Errorf("got %s", stalls)
	}
}

func TestStallsBehindOneHoarderStaySmall(t *testing.T) {
	var hoarder []deed
	var waiters [][]deed
	for id := range graph.LockID(5000) {
		hoarder, waiters = append(hoarder, holds(100+id)), append(waiters, who(wants(100+id)))
	}
	stalls := scene(append(waiters, hoarder)...).Stalls(0)
	for _, r := range stalls {
		if _, held := r.Holders[0].Holding(r.Waiters[0].Wait.Lock); !held || len(r.Locks) != 1 {
			t.Fatalf("a report of %d locks:\n%s", len(r.Locks), r)
		}
	}
	if len(stalls) != 5000 {
		t.Errorf("got %d stalls", len(stalls))
	}
}

func TestVerdictRecallsOnlyThisStall(t *testing.T) {
	s := scene(who(holds(fire), func(g *graph.Goroutine) { g.State = "select" }), who(wants(fire), since(time.Minute)))
	s.Reports = s.Stalls(0)
	s.Goroutines[0].State = ""
	for age, want := range map[time.Duration]string{time.Second: "select", time.Hour: ""} {
		s.Time = s.Reports[0].Time.Add(age)
		if got := s.Verdict().Stalls[0].Holders[0].State; got != want {
			t.Errorf("%s after the report, the holder's state is %q, want %q", age, got, want)
		}
	}
}
