package lock_test

import (
	"context"
	"fmt"
	"time"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

func ExampleMutex() {
	var kiln struct {
		mu   lock.Mutex
		pots int
	}
	kiln.mu.SetName("kiln") // optional

	kiln.mu.Lock()
	defer kiln.mu.Unlock()
	kiln.pots++
	fmt.Println(kiln.pots)
	// Output: 1
}

func ExampleInOrder() {
	type account struct {
		mu      lock.Mutex
		balance int
	}
	transfer := func(from, to *account, amount int) {
		release := lock.InOrder(&from.mu, &to.mu)
		defer release()
		from.balance -= amount
		to.balance += amount
	}
	a, b := &account{balance: 10}, &account{}
	transfer(a, b, 7)
	transfer(b, a, 2)
	transfer(a, a, 1)
	fmt.Println(a.balance, b.balance)
	// Output: 5 5
}

func ExampleRetry() {
	var ours, theirs lock.Mutex
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := lock.Retry(ctx, func() error {
		ours.Lock()
		defer ours.Unlock()
		// Other code may hold theirs and want ours. If so, back out and retry.
		if err := theirs.LockContext(ctx); err != nil {
			return err
		}
		defer theirs.Unlock()
		fmt.Println("holding both")
		return nil
	})
	fmt.Println(err)
	// Output:
	// holding both
	// <nil>
}
