package track

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Settings say what the tracker looks for and what it does about it.
type Settings struct {
	// Order turns on the learning of the order graph.
	Order bool
	// Stall is how long a wait lasts before it is reported; zero means never.
	Stall time.Duration
	// Grace is how long a cycle of waits lasts before it is a deadlock.
	Grace time.Duration
	// Panic, or else a non-zero Exit status, ends the process at any report
	// other than a stall.
	Panic bool
	Exit  int
}

var defaults = Settings{Stall: 30 * time.Second, Grace: 250 * time.Millisecond}

var settings struct {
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
	Configure(func(s *Settings) { *s = defaults })
	if err := Parse(os.Getenv("LOCKGRAPH")); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

//go:norace
func current() Settings {
	settings.mu.Lock()
	defer settings.mu.Unlock()
	return settings.value
}

//go:norace
func (s Settings) apply() {
	settings.mu.Lock()
	defer settings.mu.Unlock()
	settings.value = s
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
	settings.change.Lock()
	defer settings.change.Unlock()
	old := current()
	s := old
	change(&s)
	s.Order = s.Order || settings.forced
	s.apply()
	if (s.Stall != old.Stall || s.Grace != old.Grace) && len(sampleWaiters(never, true)) > 0 {
		wakeBy(sys.Now())
	}
}

// ForceOrder turns order learning on for good, for a test run. Snapshots then
// keep the edges of collected locks too, one for each pair of stacks.
func ForceOrder() {
	order.startArchive()
	Configure(func(*Settings) { settings.forced = true })
}

// Parse applies comma-separated settings as LOCKGRAPH holds them. It skips the
// bad ones, and returns an error with a line for each.
func Parse(list string) error {
	var errs []error
	Configure(func(s *Settings) {
		for setting := range strings.SplitSeq(list, ",") {
			if setting = strings.TrimSpace(setting); setting == "" {
				continue
			}
			name, value, _ := strings.Cut(setting, "=")
			if err := s.set(strings.TrimSpace(name), strings.TrimSpace(value)); err != nil {
				errs = append(errs, fmt.Errorf("lockgraph: ignoring %q in LOCKGRAPH: %w", setting, err))
			}
		}
	})
	return errors.Join(errs...)
}

func (s *Settings) set(name, value string) error {
	switch name {
	case "order":
		return setSwitch(&s.Order, value)
	case "panic":
		return setSwitch(&s.Panic, value)
	case "stall":
		return setDuration(&s.Stall, value, 0, "want a duration such as 30s, or 0 for never")
	case "grace":
		return setDuration(&s.Grace, value, 1, "want a positive duration such as 250ms")
	case "exit":
		return setStatus(&s.Exit, value)
	case "deadlock", "suppress", "graphdir": // read by the overlay
		return nil
	}
	return errors.New("the settings are order, stall, grace, panic and exit")
}

func setSwitch(to *bool, value string) error {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return errors.New("want 0 or 1")
	}
	*to = on
	return nil
}

func setDuration(to *time.Duration, value string, least time.Duration, want string) error {
	d, err := time.ParseDuration(value)
	if err != nil || d < least {
		return errors.New(want)
	}
	*to = d
	return nil
}

// MaxExit is the highest exit status that is portable.
const MaxExit = 125

func setStatus(to *int, value string) error {
	status, err := strconv.Atoi(value)
	if err != nil || status < 0 || status > MaxExit {
		return fmt.Errorf("want an exit status from 1 to %d, or 0 to keep running", MaxExit)
	}
	*to = status
	return nil
}
