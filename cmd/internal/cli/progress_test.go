package cli

import (
	"strings"
	"testing"
	"time"
)

func TestProgressShowsOnlyOnLongRuns(t *testing.T) {
	var out strings.Builder
	var now time.Time
	p := newProgress(&out, func() time.Time { return now })
	p.Show("1 of 9")
	if p.Erase(); out.Len() > 0 {
		t.Fatalf("a short run printed %q", &out)
	}

	now = now.Add(quietFor)
	p.Show("2 of 9")
	p.Show("3 of 9") // too soon to redraw
	p.Erase()
	if want := eraseLine + "lockgraph: 2 of 9" + eraseLine; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
