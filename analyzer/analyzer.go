// Package analyzer finds deadlocks in Go source, without annotations.
//
// [Analyzer] runs under any go/analysis driver. It follows the locks of
// package sync and of lockgraph's runtime/lock and runtime/limit through
// calls, callbacks and packages, and reports one diagnostic per fault, whose
// Category is a [Check] and whose message carries the evidence.
//
// Its result is the package's [Record]. A driver that holds a whole program can
// pass those to [Join], which also sees faults between packages that nothing
// imports together. One that keeps a cache calls [Build] and [Decode] instead.
package analyzer

import (
	"flag"
	"fmt"
	"reflect"
	"strconv"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/baseline"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
)

// Analyzer runs every check but Callout. Its flags are those of [Config.Flags].
var Analyzer = New(Config{})

// A Check is a kind of finding, and the Category of its diagnostics.
type Check = directive.Check

// The checks. Unordered and Callout state rules and Directive finds bad
// comments; the others report faults.
const (
	Unordered = directive.Unordered
	Cycle     = directive.Cycle
	Relock    = directive.Relock
	Reread    = directive.Reread
	Leak      = directive.Leak
	Unlock    = directive.Unlock
	Blocked   = directive.Blocked
	Stuck     = directive.Stuck
	Callout   = directive.Callout
	Directive = directive.Directive
)

// Checks returns every check, in the order in which the manual lists them.
func Checks() []Check { return directive.Checks() }

// A Config adjusts the analysis. The zero value runs every check but Callout.
type Config struct {
	// Disabled holds the checks that are switched off.
	Disabled map[Check]bool

	// Callout switches that check on, unless it is among Disabled.
	Callout bool

	// Strict makes unordered flag every nesting, across packages too.
	Strict bool

	// Possible makes the analyzer report possible findings, not only likely ones.
	Possible bool

	// Baseline holds findings that the analyzer does not report.
	Baseline baseline.Baseline

	// Verbose makes the analyzer print each [Gap] to standard error.
	Verbose bool
}

// Runs reports whether a check is switched on.
func (c Config) Runs(check Check) bool { return !c.Disabled[check] && (check != Callout || c.Callout) }

func (c Config) checks() check.Config {
	off := map[Check]bool{}
	for _, name := range Checks() {
		off[name] = !c.Runs(name)
	}
	return check.Config{Disabled: off, Strict: c.Strict}
}

// Flags defines on fs a boolean flag for each check, -strict, -possible and
// -verbose,
// all of which set c.
func (c *Config) Flags(fs *flag.FlagSet) {
	for _, name := range Checks() {
		fs.Var(checkFlag{c, name}, string(name), fmt.Sprintf("run the %s check", name))
	}
	fs.BoolVar(&c.Strict, "strict", c.Strict, "make unordered flag every nesting, across packages too")
	fs.BoolVar(&c.Possible, "possible", c.Possible, "report possible findings too, which rest on a guess")
	fs.BoolVar(&c.Verbose, "verbose", c.Verbose, "name each function that the analysis did not fully follow")
}

type checkFlag struct {
	config *Config
	check  Check
}

func (f checkFlag) IsBoolFlag() bool { return true }

func (f checkFlag) String() string {
	return strconv.FormatBool(f.config != nil && f.config.Runs(f.check))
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
	f.config.Callout = f.config.Callout || f.check == Callout
	return nil
}

// New returns an analyzer with the given settings. Its result is a [*Record].
func New(config Config) *analysis.Analyzer {
	a := &analysis.Analyzer{
		Name:       "lockgraph",
		Doc:        "find deadlocks: lock-order cycles, locks taken twice or leaked, and waits that cannot end",
		URL:        "https://github.com/lockgraph/lockgraph/blob/main/docs/checks.md",
		FactTypes:  []analysis.Fact{new(fact)},
		ResultType: reflect.TypeFor[*Record](),
		Run:        func(pass *analysis.Pass) (any, error) { return run(pass, config) },
	}
	config.Flags(&a.Flags)
	return a
}
