// Package analyzer finds deadlocks in Go source, without annotations.
//
// [Analyzer] runs under any go/analysis driver. It follows the locks of
// package sync and of lockgraph's runtime/lock and runtime/limit through
// calls, callbacks and packages, and reports one diagnostic per fault, whose
// Category is a [Check] and whose message carries the evidence.
//
// A driver that holds a whole program can pass the [Result] of each package
// to [Join], which also sees faults between packages that nothing imports
// together.
package analyzer

import (
	"flag"
	"fmt"
	"reflect"
	"strconv"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"

	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Analyzer runs every check. Its flags are those of [Config.Flags].
var Analyzer = New(Config{})

// A Check is a kind of finding, and the Category of its diagnostics.
type Check string

// The checks. Unordered states a rule and Directive finds bad comments; the
// others report faults.
const (
	Unordered Check = "unordered"
	Cycle     Check = "cycle"
	Relock    Check = "relock"
	Reread    Check = "reread"
	Leak      Check = "leak"
	Unlock    Check = "unlock"
	Blocked   Check = "blocked"
	Directive Check = "directive"
)

// Checks returns every check, in the order in which the manual lists them.
func Checks() []Check {
	return []Check{Unordered, Cycle, Relock, Reread, Leak, Unlock, Blocked, Directive}
}

// A Config adjusts the analysis. The zero value runs every check.
type Config struct {
	// Disabled holds the checks that are switched off.
	Disabled map[Check]bool

	// Strict makes unordered flag every nesting, across packages too.
	Strict bool

	// Verbose prints each [Limit] that is met to standard error.
	Verbose bool

	// Calls asks for [Result.Calls].
	Calls bool
}

// Flags defines on fs a boolean flag for each check, -strict and -verbose,
// all of which set c.
func (c *Config) Flags(fs *flag.FlagSet) {
	for _, check := range Checks() {
		fs.Var(checkFlag{c, check}, string(check), fmt.Sprintf("run the %s check", check))
	}
	fs.BoolVar(&c.Strict, "strict", c.Strict, "make unordered flag every nesting, across packages too")
	fs.BoolVar(&c.Verbose, "verbose", c.Verbose, "name each function on which the analysis gave up")
}

type checkFlag struct {
	config *Config
	check  Check
}

func (f checkFlag) IsBoolFlag() bool { return true }

func (f checkFlag) String() string {
	return strconv.FormatBool(f.config != nil && !f.config.Disabled[f.check])
}

func (f checkFlag) Set(text string) error {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return err
	}
	if f.config.Disabled == nil {
		f.config.Disabled = map[Check]bool{}
	}
	f.config.Disabled[f.check] = !on
	return nil
}

// New returns an analyzer with the given settings. Its result is a [*Result].
func New(config Config) *analysis.Analyzer {
	a := &analysis.Analyzer{
		Name:       "lockgraph",
		Doc:        "find deadlocks: lock-order cycles, locks taken twice or leaked, and waits under a lock",
		URL:        "https://github.com/lockgraph/lockgraph/blob/main/docs/checks.md",
		Requires:   []*analysis.Analyzer{ctrlflow.Analyzer},
		FactTypes:  []analysis.Fact{new(summary.Fact)},
		ResultType: reflect.TypeFor[*Result](),
		Run:        func(pass *analysis.Pass) (any, error) { return run(pass, config), nil },
	}
	config.Flags(&a.Flags)
	return a
}
