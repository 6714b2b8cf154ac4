package limit_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/lockgraph/lockgraph/runtime/limit"
)

// A ship runs calls for its features through some guard, and records which got to run.
type ship struct {
	guard func(feature string, f func() error) error
	ran   chan string
	slow  chan struct{} // every feature but defense runs until this closes
}

func newShip(t *testing.T, guard func(feature string, f func() error) error) *ship {
	s := &ship{guard, make(chan string, 10), make(chan struct{})}
	t.Cleanup(func() { close(s.slow) })
	return s
}

// call starts the features one after another, and returns those that got to run.
func (s *ship) call(features ...string) (ran []string) {
	for _, feature := range features {
		start(func() error { return s.guard(feature, func() error { return s.run(feature) }) })
	}
	for len(s.ran) > 0 {
		ran = append(ran, <-s.ran)
	}
	return ran
}

func (s *ship) run(feature string) error {
	s.ran <- feature
	if feature != "defense" {
		<-s.slow
	}
	return nil
}

func checkRan(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%v ran, want %v", got, want)
	}
}

func compartment(t *testing.T, b *limit.Bulkhead[string], key string) *limit.Semaphore {
	t.Helper()
	s, err := b.Compartment(key)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSharedPoolStarvesTheHealthyCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := limit.NewSemaphore(2)
		s := newShip(t, func(_ string, f func() error) error { return pool.Do(t.Context(), f) })
		checkRan(t, s.call("bilge", "bilge", "defense"), "bilge", "bilge")
		checkUsage(t, pool, usage{2, 0, 1})
	})
}

func TestThrottlingOneFeatureDoesNotHelp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, throttle := limit.NewSemaphore(2), limit.NewSemaphore(1)
		s := newShip(t, func(feature string, f func() error) error {
			if feature == "bilge" {
				return throttle.Do(t.Context(), func() error { return pool.Do(t.Context(), f) })
			}
			return pool.Do(t.Context(), f)
		})
		checkRan(t, s.call("bilge", "bilge", "drive", "defense"), "bilge", "drive")
		checkUsage(t, pool, usage{2, 0, 1})
	})
}

func TestCompartmentsKeepTheirShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := limit.NewBulkhead(map[string]int{"bilge": 1, "drive": 1, "defense": 1})
		s := newShip(t, func(feature string, f func() error) error { return b.Do(t.Context(), feature, f) })
		checkRan(t, s.call("bilge", "bilge", "drive", "defense"), "bilge", "drive", "defense")
		checkUsage(t, compartment(t, b, "bilge"), usage{1, 0, 1})
		checkUsage(t, compartment(t, b, "drive"), usage{1, 0, 0})
		checkUsage(t, compartment(t, b, "defense"), usage{0, 1, 0})
	})
}

func TestEachCompartmentQueuesOrFailsFast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := limit.NewBulkhead(map[string]int{"bilge": 1, "drive": 1}, limit.Name("ship"), limit.FailFast("bilge"))
		defer mustAcquire(t, compartment(t, b, "bilge"))()
		release := mustAcquire(t, compartment(t, b, "drive"))
		err := b.Do(t.Context(), "bilge", mustNotRun(t))
		if !errors.Is(err, limit.ErrFull) || err.Error() != `limit: no permit is free in "ship/bilge"` {
			t.Errorf("Do = %v, want ErrFull with the compartment", err)
		}
		if err := b.TryDo("drive", mustNotRun(t)); !errors.Is(err, limit.ErrFull) {
			t.Errorf("TryDo = %v, want ErrFull", err)
		}
		queued := start(func() error { return b.Do(t.Context(), "drive", nothing) })
		release()
		if err := <-queued; err != nil {
			t.Errorf("the queued Do = %v", err)
		}
	})
}

func TestUnknownCompartmentIsNamed(t *testing.T) {
	b := limit.NewBulkhead(map[string]int{"bilge": 1})
	for _, err := range []error{b.Do(t.Context(), "galley", mustNotRun(t)), b.TryDo("galley", mustNotRun(t))} {
		if !errors.Is(err, limit.ErrUnknownCompartment) || err.Error() != `limit: unknown compartment "galley"` {
			t.Errorf("got %v, want ErrUnknownCompartment with the key", err)
		}
	}
}
