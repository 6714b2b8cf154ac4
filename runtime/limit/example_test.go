package limit_test

import (
	"context"
	"fmt"
	"time"

	"github.com/lockgraph/lockgraph/runtime/limit"
)

func ExampleSemaphore() {
	db := limit.NewSemaphore(2, limit.Name("db"))
	err := db.Do(context.Background(), func() error {
		fmt.Println(db.InFlight(), "in flight,", db.Free(), "free")
		return nil
	})
	fmt.Println(err, db.Free())
	// Output:
	// 1 in flight, 1 free
	// <nil> 2
}

// Three ways to guard a ship's systems while the bilge pump is slow.
// Only compartments keep defense running.
func ExampleBulkhead() {
	// The calls fail fast here, so that starvation shows as an error instead of a hang.
	type guard func(system string, f func() error) error
	var run func(g guard, systems ...string)
	run = func(g guard, systems ...string) {
		if len(systems) == 0 {
			fmt.Println()
			return
		}
		err := g(systems[0], func() error {
			fmt.Printf("[%s runs]", systems[0])
			run(g, systems[1:]...) // the later calls come while this one holds its permit
			return nil
		})
		if err != nil {
			fmt.Printf("[%s is shut out]", systems[0])
			run(g, systems[1:]...)
		}
	}

	pool := limit.NewSemaphore(2)
	shared := func(_ string, f func() error) error { return pool.TryDo(f) }
	fmt.Print("shared pool:     ")
	run(shared, "bilge", "bilge", "defense")

	throttle := limit.NewSemaphore(1)
	throttled := func(system string, f func() error) error {
		if system == "bilge" {
			return throttle.TryDo(func() error { return pool.TryDo(f) })
		}
		return pool.TryDo(f)
	}
	fmt.Print("bilge throttled: ")
	run(throttled, "bilge", "bilge", "drive", "defense")

	ship := limit.NewBulkhead(map[string]int{"bilge": 1, "drive": 1, "defense": 1})
	fmt.Print("compartments:    ")
	run(ship.TryDo, "bilge", "bilge", "drive", "defense")
	// Output:
	// shared pool:     [bilge runs][bilge runs][defense is shut out]
	// bilge throttled: [bilge runs][bilge is shut out][drive runs][defense is shut out]
	// compartments:    [bilge runs][bilge is shut out][drive runs][defense runs]
}

// A compartment's overflow waits in that compartment alone.
func ExampleBulkhead_Do() {
	ctx := context.Background()
	ship := limit.NewBulkhead(map[string]int{"bilge": 1, "defense": 1})
	say := func(text string) func() error {
		return func() error { fmt.Println(text); return nil }
	}

	overflow := make(chan error)
	err := ship.Do(ctx, "bilge", func() error {
		go func() { overflow <- ship.Do(ctx, "bilge", say("the second bilge call runs last")) }()
		return ship.Do(ctx, "defense", say("defense runs while bilge holds its permit"))
	})
	fmt.Println(<-overflow, err)
	fmt.Println(ship.Do(ctx, "galley", say("never")))
	// Output:
	// defense runs while bilge holds its permit
	// the second bilge call runs last
	// <nil> <nil>
	// limit: unknown compartment "galley"
}

func ExampleTokenBucket() {
	bucket := limit.NewTokenBucket(2, 1, 2*time.Second) // bursts of 2, then 1 per 2 s
	for _, second := range []int64{0, 0, 0, 1, 2} {
		fmt.Println(second, bucket.AllowAt(time.Unix(second, 0)))
	}
	// Output:
	// 0 true
	// 0 true
	// 0 false
	// 1 false
	// 2 true
}

// Around a boundary, a window admits twice its limit.
func ExampleFixedWindow() {
	quota := limit.NewFixedWindow(2, 10*time.Second)
	for _, second := range []int64{9, 9, 9, 10, 10, 10} {
		fmt.Println(second, quota.AllowAt(time.Unix(second, 0)))
	}
	// Output:
	// 9 true
	// 9 true
	// 9 false
	// 10 true
	// 10 true
	// 10 false
}
