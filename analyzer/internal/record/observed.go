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

// A Stall is a wait under a lock that the other side needs.
type Stall struct {
	Held    Op
	Wait    *summary.Trace
	Peer    *summary.Trace // to the operation that ends the wait
	Take    *summary.Trace // to where the peer takes the lock
	After   bool           // it takes the lock once it has stopped receiving
	Assumes assume.Set
}

// A Callout is a call under a lock that takes as long as somebody else likes.
type Callout struct {
	Held    Op
	Call    *summary.Trace
	Waits   summary.Slowness // zero for a call of a func that a caller supplies
	Assumes assume.Set
}
