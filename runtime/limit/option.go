package limit

import (
	"fmt"
	"math"
)

// An Option configures a [Semaphore] or a [Bulkhead].
type Option func(*config)

type config struct {
	name       string
	maxWaiting int
	failFast   []any // compartment keys: an Option does not know their type
}

func configure(options []Option) config {
	c := config{maxWaiting: math.MaxInt}
	for _, option := range options {
		option(&c)
	}
	return c
}

// Name sets the name that reports, snapshots and errors use.
// A bulkhead's compartments are called name/key.
func Name(name string) Option {
	return func(c *config) { c.name = name }
}

// MaxWaiting bounds the queue of a semaphore, or of each compartment of a
// bulkhead. A call that finds n others waiting gets [ErrFull], so with n = 0
// nobody ever waits. It panics if n is negative.
func MaxWaiting(n int) Option {
	if n < 0 {
		panic(fmt.Sprintf("limit: MaxWaiting: n must not be negative, got %d", n))
	}
	return func(c *config) { c.maxWaiting = n }
}

// FailFast makes these compartments of a bulkhead return [ErrFull] when they
// are full. The others queue.
func FailFast[K comparable](compartments ...K) Option {
	return func(c *config) {
		for _, key := range compartments {
			c.failFast = append(c.failFast, key)
		}
	}
}
