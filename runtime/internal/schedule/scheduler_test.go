package schedule

import (
	"reflect"
	"testing"
	"time"
)

// A stage is a scheduler whose clock moves only in its delays. Others act at given times.
type stage struct {
	*Scheduler
	now    time.Duration
	others map[time.Duration]func()
	line   int
}

func siteAt(line int) Site { return Site{Op: Send, Func: "Put", File: "pool.go", Line: line} }

func newStage(steps ...Step) *stage {
	s := &stage{now: time.Hour, others: map[time.Duration]func(){}}
	s.Scheduler = New(steps, Runtime{Install: func(func(Visit) int) {}, Sleep: func(ns int64) {
		s.now += time.Duration(ns)
		if act := s.others[s.now-time.Hour]; act != nil {
			act()
		}
	}}, nil)
	s.clock = func() int64 { return int64(s.now) }
	s.locate = func(op Op) (place, bool) { return place{op, "pool.Put", "/src/pool.go", s.line}, s.line > 0 }
	return s
}

// pass takes a goroutine through a line, and returns its delay and its choice.
func (s *stage) pass(goroutine int64, line int, object uintptr) (time.Duration, int) {
	began := s.now
	s.line = line
	prefer := s.visit(Visit{Op: uint8(Send), Goroutine: goroutine, Stack: uint64(line + 1), Objects: [8]uintptr{object}})
	return s.now - began, prefer
}

func TestAStepActsOnItsVisitsOnly(t *testing.T) {
	s := newStage(Step{At: siteAt(5), From: 2, Times: 2, For: time.Second, Prefer: 3})
	for i, acts := range []bool{false, true, true, false} {
		if delay, _ := s.pass(1, 6, 0); delay != 0 {
			t.Errorf("another point was delayed by %v", delay)
		}
		if delay, prefer := s.pass(1, 5, 0); (delay == time.Second && prefer == 3) != acts || (delay == 0 && prefer == 0) == acts {
			t.Errorf("visit %d: delayed by %v, with case %d", i+1, delay, prefer)
		}
	}
}

func TestADelayEndsSoonAfterTheOthersHaveCome(t *testing.T) {
	s := newStage(Step{At: siteAt(5), From: 1, Times: 1, For: time.Second, Until: []Site{siteAt(8), siteAt(9)}})
	s.pass(1, 4, 0)
	s.others[10*time.Millisecond] = func() { s.pass(2, 9, 0) }
	s.others[30*time.Millisecond] = func() { s.pass(2, 8, 0) }
	if delay, _ := s.pass(1, 5, 0); delay != 30*time.Millisecond+quiet {
		t.Errorf("delayed by %v", delay)
	}
	if got, want := s.Trace().Effects, []Effect{{Visit: 1, Before: 0, Meanwhile: []int{2, 3}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhoeverIsDelayedAtAPointHasComeToIt(t *testing.T) {
	s := newStage(Step{At: siteAt(5), From: 1, Times: 2, For: time.Second, Until: []Site{siteAt(5)}})
	var second time.Duration
	s.others[time.Millisecond] = func() { second, _ = s.pass(2, 5, 0) }
	if first, _ := s.pass(1, 5, 0); second != poll+quiet || first > linger {
		t.Errorf("delayed by %v and %v", first, second)
	}
}

func TestNothingIsDelayedOnceLifted(t *testing.T) {
	s := newStage(Step{At: siteAt(5), From: 1, Times: 2, For: time.Second})
	s.pass(1, 5, 0)
	s.now += time.Minute
	since, delayed := s.Lift()
	if delay, _ := s.pass(1, 5, 0); delay != 0 || since != time.Minute || !delayed {
		t.Errorf("delayed by %v; the last delay ended %v ago (%t)", delay, since, delayed)
	}
}

func TestAnOrderIsOfOneObjectAndTwoGoroutines(t *testing.T) {
	s := newStage()
	s.pass(1, 1, 100)
	s.pass(1, 2, 100)
	s.pass(2, 0, 100) // in the standard library
	if s.Trace().Concurrent {
		t.Error("one goroutine is concurrent")
	}
	s.pass(2, 3, 200)
	s.pass(2, 4, 100)
	if trace := s.Trace(); !trace.Concurrent || len(trace.Points) != 4 || !reflect.DeepEqual(trace.Orders, [][2]int{{1, 3}}) {
		t.Errorf("got %+v", trace)
	}
}

func TestATraceSaysWhenItIsFull(t *testing.T) {
	s := newStage()
	for line := 1; line <= maxPoints; line++ {
		s.pass(1, line, 0)
	}
	if trace := s.Trace(); !trace.Full || len(trace.Points) != maxPoints-1 {
		t.Errorf("%d points; full: %t", len(trace.Points), trace.Full)
	}
}

func TestDeclared(t *testing.T) {
	for function, want := range map[string]string{
		"example.com/pool.(*Pool[...]).Close.func1.2": "Close",
		"gopkg.in/pool%2ev2.Get.gowrap1":              "Get",
		"pool.TestGet.(*Pool).Get.deferwrap2":         "Get",
		"pool.Sha256-range1":                          "Sha256",
		"pool.init.0.func1":                           "init",
	} {
		if got := declared(function); got != want {
			t.Errorf("%s: got %s, want %s", function, got, want)
		}
	}
}
