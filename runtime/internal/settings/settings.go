// Package settings reads LOCKGRAPH, which holds comma-separated settings as
// GODEBUG does: "order=1,stall=10s". Of two with one name, the later counts.
package settings

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"time"
)

// Variable is the environment variable that holds the settings.
const Variable = "LOCKGRAPH"

// AnnounceVariable names a file that takes the debug endpoint's address instead of standard
// error, which go test holds back.
const AnnounceVariable = "LOCKGRAPH_ANNOUNCE"

// MaxExit is the highest exit status that is portable.
const MaxExit = 125

// Settings say what lockgraph looks for in a process, and what it does about it.
type Settings struct {
	// Order turns on the learning of the order graph.
	Order bool
	// Stall is how long a wait lasts before it is reported; zero means never.
	Stall time.Duration
	// Grace is how long a cycle of waits lasts before it is judged.
	Grace time.Duration
	// Panic, or else a non-zero Exit status, ends the process at a report.
	Panic bool
	Exit  int

	// Deadlock is how long one may last before it fails a test; zero means for ever.
	Deadlock time.Duration
	// CycleWarns keeps a cycle or reread from failing a test, and Leaks has goroutines
	// that are left for good fail it.
	CycleWarns, Leaks bool
	// Suppress names a file of known reports, and GraphDir where to save the graph.
	Suppress, GraphDir string

	// Key is the secret that the debug endpoint asks for.
	Key string
	// HTTP is the address at which the program serves that endpoint by itself.
	HTTP string
}

// Default returns the settings that an empty list gives.
func Default() Settings {
	return Settings{Stall: 30 * time.Second, Grace: 250 * time.Millisecond, Deadlock: 3 * time.Second}
}

// FromEnv returns the settings of the environment. It is silent about bad ones,
// which the tracker names as it starts.
func FromEnv() Settings {
	s := Default()
	_ = s.Apply(os.Getenv(Variable))
	return s
}

// Apply applies a list. It skips the bad settings, and returns an error with a
// line for each.
func (s *Settings) Apply(list string) error {
	var errs []error
	for e := range entries(list) {
		if err := s.set(e.name, e.value); err != nil {
			errs = append(errs, fmt.Errorf("lockgraph: ignoring %w", e.blame(err)))
		}
	}
	return errors.Join(errs...)
}

// Cut returns the value of one setting, and the list without it.
func Cut(list, name string) (value, rest string, found bool) {
	var others []string
	for e := range entries(list) {
		if e.name == name {
			value, found = e.value, true
		} else {
			others = append(others, e.name+"="+e.value)
		}
	}
	return value, strings.Join(others, ","), found
}

type entry struct{ name, value string }

func entries(list string) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for text := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(text, "=")
			if e := (entry{strings.TrimSpace(name), strings.TrimSpace(value)}); e != (entry{}) && !yield(e) {
				return
			}
		}
	}
}

// blame leaves out the value of an unknown setting, which may be a misspelt key.
func (e entry) blame(cause error) error {
	text := e.name
	if e.value != "" && !errors.Is(cause, errUnknown) {
		text += "=" + e.value
	}
	return fmt.Errorf("%q in %s: %w", text, Variable, cause)
}

var errUnknown = errors.New("the settings are order, stall, grace, panic, exit, http, key, deadlock, cycle, leaks, suppress and graphdir")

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
	case "deadlock":
		return setDuration(&s.Deadlock, value, 0, "want a duration such as 3s, or 0 for never")
	case "leaks":
		return setSwitch(&s.Leaks, value)
	case "cycle":
		if value != "warn" && value != "fail" {
			return errors.New("want warn or fail")
		}
		s.CycleWarns = value == "warn"
	case "exit":
		return setStatus(&s.Exit, value)
	case "suppress":
		s.Suppress = value
	case "graphdir":
		s.GraphDir = value
	case "http":
		return setAddress(&s.HTTP, value)
	case "key":
		s.Key = value
	default:
		return errUnknown
	}
	return nil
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

func setAddress(to *string, value string) error {
	if value != "" && !strings.Contains(value, ":") {
		return errors.New("want an address such as 127.0.0.1:6061")
	}
	*to = value
	return nil
}

func setStatus(to *int, value string) error {
	status, err := strconv.Atoi(value)
	if err != nil || status < 0 || status > MaxExit {
		return fmt.Errorf("want an exit status from 1 to %d, or 0 to keep running", MaxExit)
	}
	*to = status
	return nil
}
