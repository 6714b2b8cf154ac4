package lockhttp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func TestPage(t *testing.T) {
	for name, c := range map[string]struct {
		s    graph.Snapshot
		want []string
	}{
		"quiet":         {quiet(), []string{"<h1>quiet</h1>", "No lock is held", "LOCKGRAPH=order=1"}},
		"deadlock":      {ringOf("fire", "water"), []string{"<h1>deadlocked</h1>", "goroutine 7 waits for water held by goroutine 8 waits for fire held by goroutine 7", ">kiln.go:11</text>", ">kiln.go:21</text>", "server.go:2286"}},
		"self-deadlock": {ringOf("fire"), []string{"goroutine 7 waits for fire held by goroutine 7"}},
		"queued writer": {queuedWriter(), []string{"behind this writer", "read-held by"}},
		"long ring":     {ringOf(numbered("lock", 30)...), []string{"51 more steps", "and 18 more"}},
		"stall":         {stalled(), []string{"<h1>stalled</h1>", "chan send", "<small>compartment", "2 of 2", "0 of 8", "1m35s"}},
		"cycle":         {predicted("fire", "water", "clay"), []string{"<h1>at risk</h1>", "order cycle<", "fire held while taking water held while taking clay"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, ask(serving(c.s), "/"), http.StatusOK, c.want...) })
	}
}

func TestQuietIsGreenOnlyWithNoWaitInDoubt(t *testing.T) {
	const green, grey = `id="verdict" class="good"`, `id="verdict" class=""`
	doubtful, idle := surveyed(), surveyed()
	doubtful.Goroutines, idle.Goroutines = doubtful.Goroutines[:1], nil
	expect(t, ask(serving(quiet()), "/"), http.StatusOK, "<h1>quiet", grey, "were not looked at")
	expect(t, ask(serving(doubtful), "/"), http.StatusOK, "<h1>quiet", grey, "lockgraph explain")
	expect(t, ask(serving(idle), "/"), http.StatusOK, "<h1>quiet", green, ". Not listed: 40 goroutines", ". To judge")
	idle.Idle = 0
	expect(t, ask(serving(idle), "/"), http.StatusOK, "<h1>quiet", green, "No goroutine waits on one")
}

func TestSurveyedWaitGivesItsLineOnce(t *testing.T) {
	h := serving(surveyed())
	expect(t, ask(h, "/"), http.StatusOK, "<code>the send</code>")
	expect(t, ask(h, "/?format=text"), http.StatusOK, "for the send at /src/pottery/kiln/belt.go:21")
}

func TestCrowdIsGrouped(t *testing.T) {
	w := ask(serving(crowd(ringOf("fire", "water"), 10000, 10000)), "/")
	expect(t, w, http.StatusOK, "10,002 goroutines stuck", "and 3,333 more like it", "and 9,999 more taken there")
	if w.Body.Len() > 50<<10 {
		t.Errorf("the page has %d bytes", w.Body.Len())
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = `"><marquee x='`
	for _, s := range []graph.Snapshot{ringOf(name, name), stalled()} {
		s.Program, s.Notes = name, []string{name}
		s.Goroutines[0].Holds[0].Stack = graph.Stack{{Func: name, File: name}}
		for i := range s.Locks {
			s.Locks[i].Name, s.Locks[i].Bulkhead = name, name
		}
		w := ask(serving(s), "/?"+strings.ReplaceAll(name, " ", "+"))
		if expect(t, w, http.StatusOK, "&lt;marquee", "</html>"); strings.Contains(w.Body.String(), "<marquee") {
			t.Error("a name became markup")
		}
	}
}

func TestScriptOnlyWhenRefreshing(t *testing.T) {
	h := serving(quiet())
	if strings.Contains(ask(h, "/").Body.String(), "<script") {
		t.Error("the plain page has a script")
	}
	expect(t, ask(h, "/?refresh=2"), http.StatusOK, "<script", `http-equiv="refresh" content="2"`, "stop refreshing")
}
