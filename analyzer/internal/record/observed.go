package record

import (
	"cmp"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Observed is what the functions of one layer were seen to do that a check may
// object to. Order edges are among the [Facts], since importers need them.
type Observed struct {
	Relocks  []Pair // the lock that is held is taken again
	Nestings []Pair // a function takes a second mutex, itself or in a callee
	Private  []Pair // it takes a second lock while one of the two is still its own, which makes no edge
	Leaks    []Leak
	Misuses  []Misuse
	HandOffs []HandOff
	Stalls   []Stall
	Misses   []Miss
	Callouts []Callout
}

// An Op is the taking or releasing of a lock.
type Op struct {
	Class ident.Class
	Name  string // of a bare mutex that came as a parameter, and has no class
	Mode  summary.Mode
	Trace *summary.Trace
}

// In names the lock as the package pkg would.
func (op Op) In(pkg string) string { return cmp.Or(op.Name, op.Class.In(pkg)) }

// A Pair is a lock taken while another, or the same one, is held.
type Pair struct {
	Held, Taken Op
	Direct      bool          // one function takes both, by Lock or by a wrapper of it
	Via         *summary.Site // where the callback that takes the second was stored
	Assumes     assume.Set
	Fix         *Fix // that takes both through InOrder, if that is safe
}

// Shared reports whether both locks are taken for reading.
func (p *Pair) Shared() bool { return p.Held.Mode == summary.Read && p.Taken.Mode == summary.Read }

// A Fix is a change to the source.
type Fix struct {
	Message string
	Edits   []Edit
}

// An Edit replaces the bytes of a file from Start up to End.
type Edit struct {
	File       string
	Start, End int
	Text       string
}

// A LeakKind says how a lock is left held.
type LeakKind uint8

// The kinds of leak.
const (
	Returned  LeakKind = iota // a return skips the release
	Continued                 // the next turn of a loop does
	Dropped                   // the release func is thrown away
	Recovered                 // a panic skips it, and the program goes on
	Forgotten                 // no code can release it
)

// A Leak is a lock that nobody will release.
type Leak struct {
	Kind    LeakKind
	Held    Op
	Leaves  *summary.Trace // to the return or panic
	Release *summary.Trace // on another path, if there is one
	Assumes assume.Set
}

// A MisuseKind says what is wrong with a release.
type MisuseKind uint8

// The kinds of misuse.
const (
	WrongMode MisuseKind = iota // Earlier is the take
	Twice                       // Earlier is the first release
	Sometimes                   // Earlier is the take that some paths skip
	Never                       // nothing takes the lock
)

// A Misuse is a release of what is not held.
type Misuse struct {
	Kind    MisuseKind
	Release Op
	Earlier *summary.Trace
	Assumes assume.Set
}

// A HandOff is a tracked lock that one goroutine takes and another releases.
type HandOff struct {
	Held    Op
	Release *summary.Trace // from the go statement
	Assumes assume.Set
}

// A Stall is a ring of goroutines, each held up by the next, in which at least one waits for a signal.
type Stall struct {
	Links   []Link
	Assumes assume.Set
}

// A LinkKind says why others wait for a goroutine.
type LinkKind uint8

// The kinds of link.
const (
	Holds   LinkKind = iota // it holds a lock
	Shares                  // it has a share of a pool
	Signals                 // it is yet to end their wait
	Left                    // it was their receiver
)

// A Link is one goroutine of a [Stall].
type Link struct {
	Kind LinkKind
	Has  Op // the lock; for the other kinds only a trace, to the signal or to where the share is taken
	// Parked is the lock that it takes, or else only a trace to its wait.
	Parked Op
}

// A MissKind says how a wait can be left without its signal.
type MissKind uint8

// The kinds of miss.
const (
	Skipped    MissKind = iota // Path leaves without the signal
	Gone                       // Path is the case, or the return, by which the only peer leaves
	Unstarted                  // Path starts the peer, and nothing says that it has run
	Unanswered                 // there is no signal
	Unlocked                   // Path changes a Cond's condition without its lock
	Untested                   // Path takes a Cond's lock, and the condition is not tested again
	Unwoken                    // Path changes a Cond's condition, and no signal goes with it
	Cleared                    // Path sets the channel to nil
	Unmade                     // nothing makes the channel
	Drained                    // Signal has received the timer's one value
)

// A Miss is a wait whose signal can be skipped, or can have gone.
type Miss struct {
	Kind               MissKind
	Wait, Signal, Path *summary.Trace
	Assumes            assume.Set
}

// A Callout is a call under a lock that takes as long as somebody else likes.
type Callout struct {
	Held    Op
	Call    *summary.Trace
	Waits   summary.Slowness // zero for a call of a func that a caller supplies
	Assumes assume.Set
}
