package check

import (
	"go/token"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Finding is one fault, or one breach of a rule.
type Finding struct {
	Check     directive.Check
	Certainty Certainty
	Assumes   []Assumption

	Position token.Position
	Package  string // the import path of the package that has Position
	Func     string // the function around Position, such as "Bank.Transfer"; empty outside one

	Summary string  // one short line, to stand above Sides
	Message string  // one line, complete without Sides
	Locks   []Class // the locks concerned; for a nesting, the outer and then the inner
	Sides   []Side  // the evidence
	Fix     []Edit

	at      *summary.Site
	fixName string
}

// Place returns the file that the driver read, and the offset in it, of the
// finding. They differ from Position under cgo and //line comments.
func (f *Finding) Place() (file string, offset int) { return f.at.File, f.at.Position.Offset }

// FixMessage says what Fix does.
func (f *Finding) FixMessage() string { return f.fixName }

// An Edit replaces the bytes of a file from Start up to End.
type Edit = record.Edit

// A Certainty says how far a finding can be believed.
type Certainty string

// The certainties.
const (
	Likely   Certainty = "likely"   // every link is shown in the source, or rests on a rule that is seldom wrong
	Possible Certainty = "possible" // it rests on a guess, or on a condition that cannot be judged
)

// An Assumption is a rule on which a finding rests, and which may be wrong there.
type Assumption struct {
	Name    string // such as "back-pointer"
	Text    string // in plain words
	Trusted bool   // it may stand behind a likely finding
}

func assumptionsOf(set assume.Set) (list []Assumption) {
	for one := range set.Each() {
		list = append(list, Assumption{one.String(), one.Text(), one.Likely()})
	}
	return list
}

// A Side is one piece of a finding's evidence.
type Side struct {
	Title string // such as "Transfer holds Account.mu"
	Steps Chain
}

// A Chain is what one goroutine does, in order.
type Chain []Step

// A Step is one call or operation.
type Step struct {
	Position token.Position
	Func     string // the function that it stands in
	Text     string // as the source spells it, such as "a.mu.Lock"
}

// chainOf returns the steps of t, without the middle of a long one.
func chainOf(t *summary.Trace) Chain { return stepsOf(t.Shown()) }

func stepsOf(sites []*summary.Site) (chain Chain) {
	for _, site := range sites {
		chain = append(chain, Step{Position: site.Position, Func: site.Func, Text: site.Text})
	}
	return chain
}

// A Class is every lock at one declaration.
type Class struct {
	Package string // import path
	Name    string // within the package, such as "Account.mu"
}

// String spells the class as messages do, such as "bank.Account.mu".
func (c Class) String() string { return c.ident().String() }

func (c Class) ident() ident.Class { return ident.Class{Pkg: c.Package, Name: c.Name} }

func classOf(c ident.Class) Class { return Class{Package: c.Pkg, Name: c.Name} }

// A Gap is a function in which the analysis met one of its bounds. It knows less
// about that function, and reports nothing that it does not know.
type Gap struct {
	Position token.Position
	Func     string
	Reason   string
}

// A Program is what the packages of one program show together.
type Program struct {
	// Findings are those of every package, and those that no one of them
	// could see; the possible ones too. Each stands once, in the order of positions.
	Findings []Finding

	// Unused holds a directive finding for each //lockgraph:ignore that
	// silenced nothing although its check ran.
	Unused []Finding

	// Gaps are the functions of the packages that were not fully followed.
	Gaps []Gap

	// Failures says of each package whose analysis broke off, imports included, why.
	Failures []string

	join *join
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

	timing timing
}
