package load

import (
	"strings"
	"testing"
	"time"
)

func TestProgressShowsOnlyOnLongRuns(t *testing.T) {
	var out strings.Builder
	var now time.Time
	p := newProgress(&out, func() time.Time { return now }, 9)
	p.step()
	if p.erase(); out.Len() > 0 {
		t.Fatalf("a short run printed %q", &out)
	}

	now = now.Add(quietFor)
	p.step()
	p.step() // too soon to redraw
	p.erase()
	if want := eraseLine + "lockgraph: packages analyzed: 2 of 9" + eraseLine; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
