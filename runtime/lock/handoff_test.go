package lock_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// A flusher writes one batch at a time, in the background, once it is let.
type flusher struct {
	flushing lock.Mutex
	let      chan struct{}
	batches  chan int
}

func (f *flusher) write() {
	<-f.let
	f.flushing.Unlock()
}

func (f *flusher) flush(ctx context.Context) error {
	err := f.flushing.LockContext(ctx)
	if err == nil {
		f.batches <- 1
	}
	return err
}

func TestSlowHandoffLosesNoWork(t *testing.T) {
	for name, twice := range map[string]func(context.Context, *flusher) error{
		"by a function that returns": func(ctx context.Context, f *flusher) error {
			_ = f.flush(ctx)
			return f.flush(ctx)
		},
		"in a loop": func(ctx context.Context, f *flusher) (err error) {
			for batch := range 2 {
				err = f.flushing.LockContext(ctx)
				f.batches <- batch
			}
			return err
		},
		"to a new goroutine": func(ctx context.Context, f *flusher) error {
			f.flushing.Lock()
			go f.write()
			return f.flushing.LockContext(ctx)
		},
		"to a closure in a group": func(ctx context.Context, f *flusher) error {
			f.flushing.Lock()
			new(sync.WaitGroup).Go(func() { f.write() })
			return f.flushing.LockContext(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := watch(t, lock.ExitOnReport(3))
			f := &flusher{let: make(chan struct{}), batches: make(chan int, 2)}
			go func() { <-f.batches; f.write() }()
			result := attempt(t.Context(), func(ctx context.Context) error {
				defer f.flushing.Unlock()
				return twice(ctx, f)
			})
			awaitQueue(t, &f.flushing, 1)
			if r := stallNow(t, in); !strings.Contains(r.String(), "for another goroutine to release") {
				t.Errorf("the stall does not say why it may be legal:\n%s", r)
			}
			f.let <- struct{}{}
			wantError(t, receive(t, result), nil)
		})
	}
}

func seize(m *lock.Mutex) { m.Lock() }

// A helper that returns with the lock cannot be told from one that hands it off.
func TestRingThroughAReturnedTakerIsOnlyLikely(t *testing.T) {
	in := watch(t, lock.ExitOnReport(3))
	ctx, cancel := context.WithCancel(t.Context())
	locks, meet := []*lock.Mutex{mutex("a"), mutex("b")}, barrier(2)
	var wg sync.WaitGroup
	for i, own := range locks {
		wg.Go(func() {
			seize(own)
			defer own.Unlock()
			meet()
			wantError(t, locks[1-i].LockContext(ctx), context.Canceled)
		})
	}
	if r := in.next(graph.Deadlock); !r.Likely {
		t.Errorf("it is stated as fact:\n%s", r)
	}
	cancel()
	wg.Wait()
	in.withdrawn()
}

func TestRunningTakerIsEvidence(t *testing.T) {
	watch(t)
	for name, relock := range map[string]func(context.Context, *wrapped) error{
		"far below": func(ctx context.Context, w *wrapped) (err error) {
			w.rw.Lock()
			defer w.rw.Unlock()
			below(200, func() { err = w.rw.LockContext(ctx) })
			return err
		},
		"through a named wrapper": func(ctx context.Context, w *wrapped) error {
			w.Lock()
			defer w.rw.Unlock()
			return w.rw.LockContext(ctx)
		},
		"beside an earlier goroutine": func(ctx context.Context, w *wrapped) error {
			go func() { <-ctx.Done() }()
			w.rw.Lock()
			defer w.rw.Unlock()
			return w.rw.LockContext(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := attempt(t.Context(), func(ctx context.Context) error { return relock(ctx, new(wrapped)) })
			wantError(t, receive(t, result), lock.ErrDeadlock)
		})
	}
}

// This is where the assumption of the running taker is wrong, and AllowHandoff is needed.
func TestHandoffOverAChannelByARunningTakerLooksCertain(t *testing.T) {
	watch(t)
	var m lock.Mutex
	duty := make(chan *lock.Mutex, 1)
	m.Lock()
	duty <- &m
	wantError(t, m.LockContext(t.Context()), lock.ErrDeadlock)
	(<-duty).Unlock()
}
