package limit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrUnknownCompartment means that a [Bulkhead] has no compartment with the given key.
var ErrUnknownCompartment = errors.New("limit: unknown compartment")

// A Bulkhead keeps a separate [Semaphore] for each compartment, so that the
// overload of one cannot take the share of another. An idle compartment lends nothing.
type Bulkhead[K comparable] struct {
	compartments map[K]*Semaphore // never changed after construction
}

// NewBulkhead returns a bulkhead with the given capacity for each compartment.
// It panics if there is none, if a capacity is not positive, or if [FailFast]
// names a compartment that is not there.
func NewBulkhead[K comparable](capacities map[K]int, options ...Option) *Bulkhead[K] {
	mustBePositive("NewBulkhead", "the number of compartments", len(capacities))
	c := configure(options)
	b := &Bulkhead[K]{compartments: make(map[K]*Semaphore, len(capacities))}
	for key, capacity := range capacities {
		mustBePositive("NewBulkhead", "the capacity of "+quote(key), capacity)
		b.compartments[key] = newCompartment(c, key, capacity)
	}
	for _, key := range c.failFast {
		if k, ok := key.(K); !ok || b.compartments[k] == nil {
			panic(fmt.Sprintf("limit: NewBulkhead: FailFast names %s of type %T, which is not a compartment", quote(key), key))
		}
	}
	return b
}

func newCompartment[K comparable](c config, key K, capacity int) *Semaphore {
	name, bulkhead := fmt.Sprint(key), cmp.Or(c.name, "bulkhead")
	if c.name != "" {
		name = c.name + "/" + name
	}
	if slices.Contains(c.failFast, any(key)) {
		return newSemaphore(name, bulkhead, capacity, 0)
	}
	return newSemaphore(name, bulkhead, capacity, c.maxWaiting)
}

// Do is [Semaphore.Do] in the compartment key.
func (b *Bulkhead[K]) Do(ctx context.Context, key K, f func() error) error {
	s, err := b.Compartment(key)
	if err != nil {
		return err
	}
	return s.Do(ctx, f)
}

// TryDo is [Semaphore.TryDo] in the compartment key.
func (b *Bulkhead[K]) TryDo(key K, f func() error) error {
	s, err := b.Compartment(key)
	if err != nil {
		return err
	}
	return s.TryDo(f)
}

// Compartment returns the semaphore of the compartment key.
// If there is none, the error names key and wraps [ErrUnknownCompartment].
func (b *Bulkhead[K]) Compartment(key K) (*Semaphore, error) {
	if s, ok := b.compartments[key]; ok {
		return s, nil
	}
	return nil, fmt.Errorf("%w %s", ErrUnknownCompartment, quote(key))
}

func quote[K comparable](key K) string {
	return fmt.Sprintf("%q", fmt.Sprint(key))
}
