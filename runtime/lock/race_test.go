package lock_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// An rwLocker is either package's RWMutex.
type rwLocker interface {
	tryLocker
	RLocker() sync.Locker
}

// uses are ways of using locks that order nothing between two goroutines: each
// has locks of its own, and they only ever read-lock the one that they share.
var uses = []func(a, b, shared rwLocker){
	func(a, _, _ rwLocker) { nest(a) },
	func(a, b, _ rwLocker) { nest(a, b) },
	func(a, _, shared rwLocker) { nest(shared.RLocker(), a) },
	func(a, b, _ rwLocker) { inOrder(a, b) },
	func(a, _, _ rwLocker) { a.Lock(); <-start(a.Unlock) },
	func(a, _, _ rwLocker) {
		a.Lock()
		waiter := start(func() { nest(a) })
		time.Sleep(time.Millisecond)
		a.Unlock()
		<-waiter
	},
	func(a, _, _ rwLocker) {
		if ours, ok := a.(*lock.RWMutex); ok && ours.LockContext(context.Background()) == nil {
			ours.SetName("named")
			ours.Unlock()
		}
	},
}

const racesPerUse = 5

// plantRaces has one goroutine write a variable and use its locks, and then
// another use its own and write the variable. A tracker that synchronized the
// two would hide the race.
func plantRaces() {
	newLock := func() rwLocker { return new(lock.RWMutex) }
	if os.Getenv("LOCKS") == "sync" {
		newLock = func() rwLocker { return new(sync.RWMutex) }
	}
	for i := range len(uses) * racesPerUse {
		use, shared, racy := uses[i/racesPerUse], newLock(), new(int)
		var turn atomic.Bool
		var wg sync.WaitGroup
		wg.Go(func() {
			*racy = 1
			use(newLock(), newLock(), shared)
			unseen(func() { turn.Store(true) })
			time.Sleep(2 * time.Millisecond)
		})
		wg.Go(func() {
			for ready := false; !ready; time.Sleep(100 * time.Microsecond) {
				unseen(func() { ready = turn.Load() })
			}
			use(newLock(), newLock(), shared)
			*racy = 2
		})
		wg.Wait()
	}
}

func unseen(f func()) {
	sys.Hide()
	defer sys.Show()
	f()
}

func TestRacesAreNotHidden(t *testing.T) {
	if !sys.Race {
		t.Skip("needs -race")
	}
	const gorace = "GORACE=suppress_equal_stacks=0 suppress_equal_addresses=0 atexit_sleep_ms=0"
	for _, env := range []string{"LOCKS=sync", "LOCKGRAPH=order=0", "LOCKGRAPH=order=1"} {
		out, _ := run(t, "races", gorace, env)
		found, planted := strings.Count(out, "WARNING: DATA RACE"), len(uses)*racesPerUse
		if t.Logf("%s: %d of %d", env, found, planted); found != planted {
			t.Errorf("%s: found %d of %d races:\n%.3000s", env, found, planted, out)
		}
	}
}
