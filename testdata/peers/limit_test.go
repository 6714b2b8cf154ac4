package peers

import (
	"context"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/lockgraph/lockgraph/runtime/limit"
)

// BenchmarkAllowAt supplies a time that advances by a microsecond a call. The
// column "none" is what advancing it adds to each of the others.
func BenchmarkAllowAt(b *testing.B) {
	for _, c := range []struct {
		name      string
		start     time.Time
		perSecond int
	}{
		{"Admits", time.Now(), 2_000_000},
		{"Refuses", time.Now(), 10},
		{"WallClock", time.Now().Round(0), 500_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			measure(b, "x", func(b *testing.B) {
				l, now := rate.NewLimiter(rate.Limit(c.perSecond), 100), c.start
				for range b.N {
					now = now.Add(time.Microsecond)
					l.AllowN(now, 1)
				}
			})
			measure(b, "lockgraph", func(b *testing.B) {
				l, now := limit.NewTokenBucket(100, c.perSecond, time.Second), c.start
				for range b.N {
					now = now.Add(time.Microsecond)
					l.AllowAt(now)
				}
			})
			measure(b, "none", func(b *testing.B) {
				now := c.start
				for range b.N {
					now = now.Add(time.Microsecond)
				}
			})
		})
	}
}

// BenchmarkDo sets Do beside a bare Acquire and Release, with no defer or func.
func BenchmarkDo(b *testing.B) {
	ctx := context.Background()
	measure(b, "x", func(b *testing.B) {
		s := semaphore.NewWeighted(4)
		for range b.N {
			if err := s.Acquire(ctx, 1); err != nil {
				b.Fatal(err)
			}
			s.Release(1)
		}
	})
	measure(b, "lockgraph", func(b *testing.B) {
		s := limit.NewSemaphore(4)
		for range b.N {
			if err := s.Do(ctx, func() error { return nil }); err != nil {
				b.Fatal(err)
			}
		}
	})
}
