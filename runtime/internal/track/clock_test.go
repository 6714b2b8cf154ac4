package track

import (
	"testing"
	"time"
)

func TestClockLeavesOutAPause(t *testing.T) {
	const start, pause = int64(time.Hour), int64(time.Minute)
	var c clock
	c.tick(start, tickEvery)
	if got := c.at(start+tickEvery) - start; got != tickEvery {
		t.Errorf("a punctual tick comes after %v", time.Duration(got))
	}
	resumed := c.at(start + pause)
	if resumed-start > tickEvery+lateness {
		t.Errorf("before its tick, %v of the pause counts", time.Duration(resumed-start))
	}
	c.tick(start+pause, never)
	if got := c.at(start+2*pause) - resumed; got != pause {
		t.Errorf("a minute with no tick due counts as %v", time.Duration(got))
	}
}
