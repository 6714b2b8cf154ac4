// Package baseline records the findings that a team has accepted for now, so
// that only new ones fail a check.
//
// An entry holds no file name and no line number. The entry
//
//	{"package": "bank", "function": "Account.Close", "check": "relock", "locks": ["bank.Account.mu"]}
//
// matches a finding of that check about that lock in that function, wherever in
// its package the function has moved. One entry excuses one finding.
//
// Which function a finding is reported in depends on the order of the source,
// and on the release. So an entry also matches a finding whose evidence goes
// through its function, and one of cycle or unordered matches anywhere in its package.
package baseline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/lines"
)

// A Baseline is a list of accepted findings. The zero value accepts none.
type Baseline []Entry

// An Entry accepts one finding.
type Entry struct {
	Package  string          `json:"package"` // for an external test, the package that it tests
	Function string          `json:"function,omitempty"`
	Check    directive.Check `json:"check"`
	Locks    []string        `json:"locks,omitempty"`  // sorted
	Source   string          `json:"source"`           // tells like findings in one function apart
	Strict   bool            `json:"strict,omitempty"` // from a run with -strict, so others may not meet it
}

// Of returns the entry of each finding.
func Of(findings []check.Finding) Baseline {
	source, entries := make(lines.Reader), Baseline{}
	for _, f := range findings {
		e := Entry{Package: f.Package, Function: f.Func, Check: f.Check, Source: squeeze(source.At(f.Position))}
		if strings.HasSuffix(f.Position.Filename, "_test.go") {
			e.Package = strings.TrimSuffix(e.Package, "_test")
		}
		for _, class := range f.Locks {
			e.Locks = append(e.Locks, class.Package+"."+class.Name)
		}
		slices.Sort(e.Locks)
		entries = append(entries, e)
	}
	return entries
}

// StandsIn reports whether the line that the entry records is in a file's content.
func (e Entry) StandsIn(content string) bool {
	for line := range strings.Lines(content) {
		if squeeze(line) == e.Source {
			return true
		}
	}
	return false
}

func squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

// A likeness is a way in which an entry can match a finding. They must agree in
// the parts that key keeps, and pass the test if there is one.
type likeness struct {
	key  func(Entry) Entry
	test func(old, fresh Entry, f *check.Finding) bool
}

// likenesses are in the order of their closeness.
var likenesses = []likeness{
	{key: func(e Entry) Entry { return e }},
	{key: func(e Entry) Entry { e.Source = ""; return e }},
	{key: func(e Entry) Entry { e.Source, e.Function = "", ""; return e }, test: eitherSide},
	{key: func(e Entry) Entry { return Entry{Check: e.Check, Locks: e.Locks} }, test: onEvidence},
	{key: func(e Entry) Entry { e.Locks = nil; return e }, test: otherWayBack},
}

func eitherSide(old, _ Entry, _ *check.Finding) bool {
	return len(old.Locks) > 0 && (old.Check == directive.Cycle || old.Check == directive.Unordered)
}

func onEvidence(old, _ Entry, f *check.Finding) bool {
	return len(old.Locks) > 0 && slices.ContainsFunc(f.Sides, func(s check.Side) bool {
		return slices.ContainsFunc(s.Steps, func(step check.Step) bool { return step.Func == old.Function })
	})
}

// otherWayBack matches the same inversion, on a cycle that closes through other locks.
func otherWayBack(old, fresh Entry, _ *check.Finding) bool {
	common := slices.DeleteFunc(slices.Clone(old.Locks), func(l string) bool { return !slices.Contains(fresh.Locks, l) })
	return old.Check == directive.Cycle && len(common) >= 2
}

// Match returns, for each finding, whether the baseline accepts it, and the
// entries that accept none. The findings that changed least get their entries
// first, so that of several alike it is the added one that is new.
func (b Baseline) Match(findings []check.Finding) (accepted []bool, unmet Baseline) {
	accepted = make([]bool, len(findings))
	if len(b) == 0 || len(findings) == 0 {
		return accepted, b
	}
	fresh, used := Of(findings), make([]bool, len(b))
	for _, l := range likenesses {
		candidates := l.index(b, used)
		for i := range findings {
			if accepted[i] {
				continue
			}
			list := candidates[l.keyOf(fresh[i])]
			if at := slices.IndexFunc(list, func(j int) bool { return !used[j] && (l.test == nil || l.test(b[j], fresh[i], &findings[i])) }); at >= 0 {
				accepted[i], used[list[at]] = true, true
			}
		}
	}
	for j, e := range b {
		if !used[j] {
			unmet = append(unmet, e)
		}
	}
	return accepted, unmet
}

// A key is an entry that can be compared.
type key struct {
	pkg, function string
	check         directive.Check
	locks, source string
}

func (l likeness) keyOf(e Entry) key {
	e = l.key(e)
	return key{e.Package, e.Function, e.Check, fmt.Sprintf("%q", e.Locks), e.Source}
}

func (l likeness) index(b Baseline, used []bool) map[key][]int {
	index := map[key][]int{}
	for j, e := range b {
		if !used[j] {
			index[l.keyOf(e)] = append(index[l.keyOf(e)], j)
		}
	}
	return index
}
