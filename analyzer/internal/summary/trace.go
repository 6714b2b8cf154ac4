package summary

import (
	"cmp"
	"fmt"
	"go/token"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Site is one call or operation in the source.
type Site struct {
	// Position is where a person looks: it follows //line comments and cgo's
	// translation. Its Offset alone is in File, which the driver read.
	Position token.Position
	File     string

	Pkg       string
	Func      string // such as "Bank.Transfer"
	Text      string // such as "a.mu.Lock"
	Branch    bool   // off the main line of its function: within an if, a case or a loop
	Doomed    bool   // every path from it ends in a panic
	Generated bool   // in a file that a program wrote

	When *Condition // what decides whether it runs, the innermost first
	Sets []Setting  // for a call of Lock, what its function then does to flags and numbers
}

// A Setting is a flag or number, and a constant that it has.
type Setting struct {
	Field ident.Class
	Value ident.Path
}

// A Condition is a test of some state that the analysis cannot judge.
type Condition struct {
	Setting      // Value is zero unless the site runs only with that one
	Count   bool // it, or one around it, tests a count that has just been lowered
	Other   bool // the site runs when a number is not some constant
	Nested  bool // the site is inside the if or case, not past an early return
	Outer   *Condition
}

// Any reports whether c or a condition around it satisfies is.
func (c *Condition) Any(is func(*Condition) bool) bool { return c != nil && (is(c) || c.Outer.Any(is)) }

// InTest reports whether the site is in a test file.
func (s *Site) InTest() bool { return IsTestFile(s.Position.Filename) }

// IsTestFile reports whether only go test builds the named file.
func IsTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

// String spells the site's place shortly, and the same under every driver.
func (s *Site) String() string {
	return fmt.Sprintf("%s:%d", filepath.Base(s.Position.Filename), s.Position.Line)
}

// ComparePositions orders positions by file, line and column.
func ComparePositions(a, b token.Position) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// A Trace is a chain of calls, outermost first. Traces share their tails, so
// each level of calls costs one node. The nil Trace is empty.
type Trace struct {
	Site     *Site
	Next     *Trace
	Last     *Site      // the innermost step
	Steps    int        // from here on
	Branches int        // of those, the ones that are off the main line
	Assumes  assume.Set // what it takes for all of them to run
}

// At returns the trace of one step.
func At(site *Site) *Trace { return (*Trace)(nil).From(site) }

// Len returns the number of steps.
func (t *Trace) Len() int {
	if t == nil {
		return 0
	}
	return t.Steps
}

// Conditions counts the steps that depend on a condition. The conditions along
// a chain are not all known, so each makes it less likely that the chain can run.
func (t *Trace) Conditions() int {
	if t == nil {
		return 0
	}
	return t.Branches
}

// Plainer reports whether t is better evidence than u.
func (t *Trace) Plainer(u *Trace) bool {
	return cmp.Or(cmp.Compare(t.Conditions(), u.Conditions()), cmp.Compare(t.Len(), u.Len())) < 0
}

// From returns t with site put before it.
func (t *Trace) From(site *Site) *Trace {
	head := &Trace{Site: site, Next: t, Last: site, Steps: t.Len() + 1, Branches: t.Conditions()}
	if site.Branch {
		head.Branches++
	}
	if site.When != nil && site.When.Count {
		head.Assumes |= assume.LastReference
	}
	if site.Doomed {
		head.Assumes |= assume.DoomedPath
	}
	if t != nil {
		head.Last, head.Assumes = t.Last, head.Assumes|t.Assumes
	}
	return head
}

// Then returns t followed by u.
func (t *Trace) Then(u *Trace) *Trace {
	switch {
	case t == nil:
		return u
	case u == nil:
		return t
	}
	return t.Next.Then(u).From(t.Site)
}

// Fork returns t and u from the function in which they part.
func (t *Trace) Fork(u *Trace) (tRest, uRest *Trace) {
	for t.Next != nil && u.Next != nil && t.Site.Position == u.Site.Position {
		t, u = t.Next, u.Next
	}
	return t, u
}

// Sites iterates over the steps.
func (t *Trace) Sites() iter.Seq[*Site] {
	return func(yield func(*Site) bool) {
		for ; t != nil && yield(t.Site); t = t.Next {
		}
	}
}

// Find returns the first step that satisfies is, or nil.
func (t *Trace) Find(is func(*Site) bool) *Site {
	for site := range t.Sites() {
		if is(site) {
			return site
		}
	}
	return nil
}

// Compare orders traces by length, and then by the positions of their steps.
func (t *Trace) Compare(u *Trace) int {
	order := cmp.Compare(t.Len(), u.Len())
	for ; order == 0 && t != u; t, u = t.Next, u.Next {
		order = ComparePositions(t.Site.Position, u.Site.Position)
	}
	return order
}

// Shown returns the steps that a person is shown: the first, and the innermost
// ones of a long chain.
func (t *Trace) Shown() []*Site {
	const shown = 12
	sites := slices.Collect(t.Sites())
	if len(sites) > shown {
		return slices.Delete(sites, 1, 1+len(sites)-shown)
	}
	return sites
}

// String spells the chain.
func (t *Trace) String() string {
	var parts []string
	for _, site := range t.Shown() {
		parts = append(parts, site.Text+" at "+site.String())
	}
	if skipped := t.Len() - len(parts); skipped > 0 {
		parts = slices.Insert(parts, 1, fmt.Sprintf("%d more", skipped))
	}
	return strings.Join(parts, " -> ")
}

// Brief spells the chain by its two ends.
func (t *Trace) Brief() string {
	if t.Next == nil {
		return t.Site.Text + " at " + t.Site.String()
	}
	return t.Site.Text + " at " + t.Ends()
}

// Ends spells the places of the chain's two ends.
func (t *Trace) Ends() string {
	if t.Next == nil {
		return t.Site.String()
	}
	return t.Site.String() + " -> " + t.Last.String()
}
