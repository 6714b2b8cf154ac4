package track

import (
	"fmt"
	"os"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Settings say what the tracker looks for and what it does about it.
type Settings = settings.Settings

var config struct {
	// change serializes Configure; mu guards the value.
	change sys.VisibleMutex
	mu     sys.Mutex
	value  Settings
	forced bool
}

// What lock operations need of the settings, which they read without a mutex.
var (
	learning bool
	depth    int
	// patience is the shorter of the grace period and the stall threshold, in
	// milliseconds so as to fit any word.
	patience int32
)

func init() {
	s := settings.Default()
	if err := s.Apply(os.Getenv(settings.Variable)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	apply(s)
}

//go:norace
func current() Settings {
	config.mu.Lock()
	defer config.mu.Unlock()
	return config.value
}

//go:norace
func apply(s Settings) {
	config.mu.Lock()
	defer config.mu.Unlock()
	config.value = s
	learning, depth = s.Order && Enabled, NearDepth
	if s.Order {
		depth = LearningDepth
	}
	soonest := min(s.Grace, time.Duration(longestSleep))
	if s.Stall > 0 {
		soonest = min(soonest, s.Stall)
	}
	patience = int32(soonest / time.Millisecond)
}

// firstLook returns how long a new wait can go without the watchdog.
//
//go:norace
func firstLook() int64 { return int64(patience) * int64(time.Millisecond) }

// Learning reports whether order learning is on.
//
//go:norace
func Learning() bool { return Enabled && learning }

// Configure changes the settings, also for the waits under way.
func Configure(change func(*Settings)) {
	config.change.Lock()
	defer config.change.Unlock()
	old := current()
	s := old
	change(&s)
	s.Order = s.Order || config.forced
	apply(s)
	if (s.Stall != old.Stall || s.Grace != old.Grace) && len(sampleWaiters(never, true)) > 0 {
		wakeBy(uptime())
	}
}

// ForceOrder turns order learning on for good, for a test run. Snapshots then
// keep the edges of collected locks too, one for each pair of stacks, and a ring
// of sync's locks is a deadlock whoever took them, so that the test can be ended.
func ForceOrder() {
	order.startArchive()
	Configure(force)
}

//go:norace
func force(*Settings) { config.forced = true }
