package summary

import (
	"cmp"
	"go/token"
	"iter"
)

// A Site is one call or operation in the source.
type Site struct {
	Position token.Position
	Pkg      string
	Func     string // such as "Bank.Transfer"
	Text     string // such as "a.mu.Lock"
	Branch   bool   // off the main line of its function: within an if, a case or a loop

	pos token.Pos // does not survive encoding
}

// NewSite returns the site at pos.
func NewSite(fset *token.FileSet, pos token.Pos, pkg, fn, text string) *Site {
	return &Site{Position: fset.Position(pos), Pkg: pkg, Func: fn, Text: text, pos: pos}
}

// Pos returns the site's position in the file set of the process that made it.
func (s *Site) Pos() token.Pos { return s.pos }

// ComparePositions orders positions by file, line and column.
func ComparePositions(a, b token.Position) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// A Trace is a chain of calls, outermost first. Traces share their tails, so
// each level of calls costs one node. The nil Trace is empty.
type Trace struct {
	Site     *Site
	Next     *Trace
	Calls    int // steps from here on, those left out included
	Branches int // of those, the ones that are off the main line
	Skipped  int // steps left out between Site and Next
}

// MaxDoubt is the greatest [Trace.Doubt] of a chain that is followed.
const MaxDoubt = 4

// maxTrace bounds the steps kept. The first and the innermost ones stay.
const maxTrace = 12

// Len returns the number of steps, those left out included.
func (t *Trace) Len() int {
	if t == nil {
		return 0
	}
	return t.Calls
}

// Doubt counts the steps that depend on a condition. The conditions along a
// chain are not all known, so each makes it less likely that the chain can run.
func (t *Trace) Doubt() int {
	if t == nil {
		return 0
	}
	return t.Branches
}

// Plainer reports whether t is better evidence than u.
func (t *Trace) Plainer(u *Trace) bool {
	return cmp.Or(cmp.Compare(t.Doubt(), u.Doubt()), cmp.Compare(t.Len(), u.Len())) < 0
}

// From returns t with site put before it.
func (t *Trace) From(site *Site) *Trace {
	head := &Trace{Site: site, Next: t, Calls: t.Len() + 1, Branches: t.Doubt()}
	if site.Branch {
		head.Branches++
	}
	if t.Len() >= maxTrace {
		head.Next, head.Skipped = t.Next, t.Skipped+1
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

// Sites iterates over the steps that were kept.
func (t *Trace) Sites() iter.Seq[*Site] {
	return func(yield func(*Site) bool) {
		for ; t != nil && yield(t.Site); t = t.Next {
		}
	}
}

// Last returns the innermost step of a trace that is not empty.
func (t *Trace) Last() *Site {
	for t.Next != nil {
		t = t.Next
	}
	return t.Site
}

// Compare orders traces by length, and then by the positions of their steps.
func (t *Trace) Compare(u *Trace) int {
	order := cmp.Compare(t.Len(), u.Len())
	for ; order == 0 && t != nil && u != nil; t, u = t.Next, u.Next {
		order = ComparePositions(t.Site.Position, u.Site.Position)
	}
	return order
}
