package analyzer

import (
	"go/token"

	"golang.org/x/tools/go/analysis"
)

// A Result is what the analysis learned of one package.
type Result struct {
	// Findings are the package's diagnostics, in the order of their positions.
	Findings []Finding

	// Limits names the functions on which the analysis gave up.
	Limits []Limit

	// Calls is filled only where [Config.Calls] asks for it.
	Calls []Call

	part *part
}

// A Finding is one diagnostic.
type Finding struct {
	Check    Check
	Position token.Position
	Message  string  // one line, complete without Chains
	Func     string  // the function around Position, such as "Bank.Transfer"; empty outside one
	Locks    []Class // the locks concerned; for a nesting, the outer and then the inner
	Chains   []Chain // the evidence: one chain for each side of the fault
	Fixes    []analysis.SuggestedFix
}

// A Chain is what one goroutine does, in order.
type Chain []Step

// A Step is one call or operation.
type Step struct {
	Position token.Position
	Func     string // the function that it stands in
	Text     string // as the source spells it, such as "a.mu.Lock"
}

// A Class is every lock at one declaration.
type Class struct {
	Package string // import path
	Name    string // within the package, such as "Account.mu"
}

// String spells the class as messages do, such as "bank.Account.mu".
func (c Class) String() string { return c.ident().String() }

// A Limit says where the analysis met one of its bounds. It knows less about
// that function, and reports nothing that it does not know.
type Limit struct {
	Position token.Position
	Func     string
	Reason   string
}

// A Call is a call, channel operation or select, with the locks held during it.
// Operations that take no lock, during which their function has neither taken
// nor released one, are left out.
type Call struct {
	// Position is where a stack trace shows the call: for a deferred call,
	// the return statement or closing brace at which it runs.
	Position token.Position
	Func     token.Position // of the name or func keyword of the function that makes it
	Callee   string         // the bare name of the function called; empty if it has none
	Deferred bool

	Held     []Hold // taken by this function or by callees that have returned
	Released []Hold // the caller's locks that this function has let go
	Takes    []Hold // what the call waits for, if it is a lock's own method or InOrder
}

// A Hold is one lock in one mode.
type Hold struct {
	Class   Class // zero for a bare mutex that came as a parameter
	Text    string
	Shared  bool  // a read lock
	Certain bool  // true on every path to the call
	Taken   Chain // from this function down to the lock's own method

	// The instance is Root followed by Fields, with pointers followed
	// silently. "[]" stands for an element, and embedded fields are listed.
	Root   Root
	Fields []string
}

// A Root is the variable from which a function reaches a lock. Within one
// function, equal roots other than the zero Root hold the same value.
type Root struct {
	Kind  RootKind
	Index int    // of a parameter, the receiver first, or of a local value
	Name  string // of a parameter or captured variable; import path, dot and name of a global
}

// A RootKind is a kind of variable.
type RootKind int

// The kinds of [Root].
const (
	UnknownRoot RootKind = iota
	ParamRoot
	CapturedRoot
	GlobalRoot
	LocalRoot
)

// A Program is what the packages of one program show together.
type Program struct {
	// Findings are those of every package given to [Join], and those that no
	// one of them could see. Each stands once, in the order of positions.
	Findings []Finding

	// Unused holds a directive finding for each //lockgraph:ignore that
	// silenced nothing although its check ran.
	Unused []Finding

	// Edges is the order graph, sorted.
	Edges []Edge

	// Orders are the declarations that describe the prevailing order.
	Orders []Order
}

// An Edge says that one place can take To while it holds From.
type Edge struct {
	From, To             Class
	FromShared, ToShared bool
	Held, Taken          Chain // both start in the function that holds From, or that passes it the locks or a callback

	InOrder  bool // both locks are in one call of lock.InOrder
	Implied  bool // a third lock is taken between the two
	InCycle  bool // part of a cycle that a finding reports
	Inverted bool // runs against the prevailing order
}

// An Order holds the declarations to paste into one package.
type Order struct {
	Package string
	File    string   // a file of the package that suits them
	Lines   []string // whole comments, such as "//lockgraph:order A.mu < B.mu"
}
