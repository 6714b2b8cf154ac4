// Package report is the result of a static check, and its three formats.
package report

import (
	"encoding/json"
	"fmt"
	"go/token"
	"io"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
)

// version is that of the JSON format. Adding a field does not change it.
const version = 1

// A Result is what a run found, and what it did not see.
type Result struct {
	Findings []Finding `json:"findings"`
	Hidden   int       `json:"hidden,omitempty"` // possible findings that are left out
	Gaps     int       `json:"gaps,omitempty"`   // functions that were not fully followed
	Error    string    `json:"error,omitempty"`  // why some packages were not checked
}

// Caveats says what is left out of the findings, and how to see it.
func (r Result) Caveats() (caveats []string) {
	if r.Hidden > 0 {
		caveats = append(caveats, Count(r.Hidden, "possible finding")+" not shown (-possible)")
	}
	if r.Gaps > 0 {
		caveats = append(caveats, Count(r.Gaps, "function")+" not fully followed (-verbose)")
	}
	return caveats
}

// A Finding is one of the analyzer's findings, in terms that outlast the run.
type Finding struct {
	Check analyzer.Check `json:"check"`
	Place
	Message   string             `json:"message"`
	Summary   string             `json:"summary"`
	Certainty analyzer.Certainty `json:"certainty"`
	Assumes   []Assumption       `json:"assumes,omitempty"`
	Sides     []string           `json:"sides,omitempty"` // the title of each chain
	Trace     []Step             `json:"trace"`

	Package  string   `json:"package"`            // import path
	Function string   `json:"function,omitempty"` // the declaration around it: Account.Close
	Locks    []string `json:"locks,omitempty"`    // the classes involved, sorted
	Fixable  bool     `json:"fixable,omitempty"`
}

// An Assumption is a rule on which a finding rests.
type Assumption struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A Place is a position in source. Lines and columns count from 1, columns in
// bytes. A file below the working directory is relative to it.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Source string `json:"-"` // the line, without its end; "" if it cannot be read
}

// A Step is one line of a finding's evidence.
type Step struct {
	Chain int `json:"chain"` // which call chain it is on, from 0
	Place
	Function string `json:"function"`
	Message  string `json:"message"`
}

// Findings converts the analyzer's findings. Paths go through display.
func Findings(found []analyzer.Finding, display func(path string) string) []Finding {
	lines, entries := make(analyzer.Lines), baseline.Of(found)
	place := func(p token.Position) Place { return Place{display(p.Filename), p.Line, p.Column, lines.At(p)} }
	var findings []Finding
	for i, f := range found {
		out := Finding{
			Check: f.Check, Place: place(f.Position), Message: f.Message, Summary: f.Summary, Certainty: f.Certainty, Trace: []Step{},
			Package: entries[i].Package, Function: f.Func, Locks: entries[i].Locks, Fixable: len(f.Fix) > 0,
		}
		for _, a := range f.Assumes {
			out.Assumes = append(out.Assumes, Assumption{a.Name, a.Text})
		}
		for chain, side := range f.Sides {
			out.Sides = append(out.Sides, side.Title)
			for _, step := range side.Steps {
				out.Trace = append(out.Trace, Step{chain, place(step.Position), step.Func, step.Text})
			}
		}
		findings = append(findings, out)
	}
	return findings
}

// Rank orders the checks: -1 for those that report faults, and then the others.
func Rank(check analyzer.Check) int {
	return slices.Index([]analyzer.Check{analyzer.Directive, analyzer.Callout, analyzer.Unordered}, check)
}

func (f Finding) isFault() bool { return Rank(f.Check) < 0 }

// chain returns the steps of one side.
func (f Finding) chain(side int) []Step {
	return slices.DeleteFunc(slices.Clone(f.Trace), func(s Step) bool { return s.Chain != side })
}

// belief says how certain the finding is, and what it assumes.
func (f Finding) belief() string {
	var texts []string
	for _, a := range f.Assumes {
		texts = append(texts, a.Text)
	}
	if texts == nil {
		return string(f.Certainty)
	}
	return fmt.Sprintf("%s, assuming that %s", f.Certainty, strings.Join(texts, ", and that "))
}

// text returns the place as compilers print it.
func (p Place) text() string {
	if p.Column == 0 { // as after a //line comment without one
		return p.fileLine()
	}
	return fmt.Sprintf("%s:%d", p.fileLine(), p.Column)
}

func (p Place) fileLine() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// before returns the text that precedes the place on its line.
func (p Place) before() string {
	column := p.Column - 1
	if p.Line == 1 && strings.HasPrefix(p.Source, byteOrderMark) {
		column = max(column, len(byteOrderMark))
	}
	return strings.TrimPrefix(p.Source[:max(0, min(column, len(p.Source)))], byteOrderMark)
}

const byteOrderMark = "\ufeff"

// WriteJSON writes a result in the versioned JSON format.
func WriteJSON(w io.Writer, r Result) error {
	r.Findings = append([]Finding{}, r.Findings...)
	return newEncoder(w).Encode(struct {
		Version int `json:"version"`
		Result
	}{version, r})
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // messages are full of "<" and "&"
	encoder.SetIndent("", "  ")
	return encoder
}
