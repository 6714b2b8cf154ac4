package graph_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func TestVerdictOnEveryKindOfWait(t *testing.T) {
	const shelf, bell, workers = 1, 2, 3
	waiter := func(id graph.GoroutineID, lock graph.LockID, d time.Duration) graph.Goroutine {
		return graph.Goroutine{ID: id, More: 1, Wait: &graph.Wait{Lock: lock, For: d}}
	}
	stall, proved, open := waiter(1, shelf, time.Minute), waiter(3, bell, 1), waiter(5, workers, time.Hour)
	for _, c := range []struct {
		goroutines []graph.Goroutine
		survey     *graph.Survey
		idle       int
		want       []string // in this order
	}{
		{want: []string{"quiet: ", "; waits on channels and groups were not looked at\n", "order: learning is on"}},
		{survey: &graph.Survey{}, want: []string{"quiet: ", "; no goroutine waits on a channel or group\n"}},
		{[]graph.Goroutine{open}, &graph.Survey{}, 7, []string{"quiet: ", "; not judged: 9 goroutines waiting", "channels and groups:\n    workers", "7 goroutines in a receive"}},
		{[]graph.Goroutine{stall, open, proved}, nil, 0, []string{
			"stuck: 2 goroutines stuck at 1 endless wait; 2 goroutines waiting for 1 stalled lock\n", "lockgraph: stuck: ", "lockgraph: stall: ",
			"channels and groups:\n    bell", "\n    workers",
		}},
	} {
		s := graph.Snapshot{StallAfter: time.Second, Learning: true, Goroutines: c.goroutines, Survey: c.survey, Idle: c.idle, Locks: []graph.Lock{
			{ID: shelf, Name: "shelf"}, {ID: bell, Name: "bell", Kind: graph.Signal}, {ID: workers, Name: "workers", Kind: graph.WaitGroup, Open: true},
		}}
		var text strings.Builder
		if err := s.WriteText(&text); err != nil {
			t.Fatal(err)
		}
		rest, found := text.String(), false
		for _, want := range c.want {
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("%q is missing or out of place in:\n%s", want, &text)
			}
		}
	}
}

func TestMadeUpGoroutinesHaveNoNumber(t *testing.T) {
	for id, want := range map[graph.GoroutineID]string{7: "goroutine 7", -1: "unidentified goroutine A", -26: "unidentified goroutine Z", -28: "unidentified goroutine AB"} {
		if got := (graph.Goroutine{ID: id}).String(); got != want {
			t.Errorf("%d is called %q, want %q", id, got, want)
		}
	}
}
