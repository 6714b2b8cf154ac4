//go:build !lockgraph_off

package lock_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

func ExampleMutex_LockContext() {
	var mu lock.Mutex
	mu.Lock()
	defer mu.Unlock()

	err := mu.LockContext(context.Background()) // Lock would wait for ever
	fmt.Println(errors.Is(err, lock.ErrDeadlock))
	// Output: true
}

func ExampleConfigure() {
	restore := lock.Configure(lock.LearnOrder(true), lock.ReportTo(func(r graph.Report) {
		fmt.Println(r.Summary())
	}))
	defer restore()

	var water, fire lock.Mutex
	water.SetName("water")
	fire.SetName("fire")

	water.Lock()
	fire.Lock()
	fire.Unlock()
	water.Unlock()

	fire.Lock()
	water.Lock()
	water.Unlock()
	fire.Unlock()

	lock.Flush()
	// Output: locks are taken in an order that can deadlock: water -> fire -> water
}

func ExampleSnapshot() {
	var fire lock.Mutex
	fire.SetName("fire")
	fire.Lock()
	defer fire.Unlock()

	for _, use := range lock.Snapshot().Uses() {
		fmt.Println(use.Lock, "has", len(use.Holders), "holder and", len(use.Waiters), "waiters")
	}
	// Output: fire has 1 holder and 0 waiters
}
