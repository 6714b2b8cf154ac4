// Package suppress reads the file of known reports, and matches reports against it.
//
// The file is a stored format. It may open with "version 1"; a file that does
// not say is of that version. Every other line is a rule,
//
//	KIND PATTERN... # reason
//
// which suppresses a report of that kind if each pattern matches a frame of it.
package suppress

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/spell"
)

const (
	version = 1
	maxSize = 1 << 20
	anyKind = graph.Kind("*")
)

var kinds = []graph.Kind{graph.Deadlock, graph.Stuck, graph.Stall, graph.Cycle, graph.Reread, anyKind}

// A List is the rules of one or more files.
type List []rule

type rule struct {
	kind     graph.Kind
	patterns []*regexp.Regexp
}

// ReadFile returns the text of a file, having checked that [Parse] accepts it.
func ReadFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", fmt.Errorf("reading suppressions: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("reading suppressions: %w", err)
	case len(data) > maxSize:
		return "", fmt.Errorf("%s: a file of suppressions may be at most %d MiB", name, maxSize>>20)
	}
	if _, err := Parse(string(data)); err != nil {
		return "", fmt.Errorf("%s:%w", name, err)
	}
	return string(data), nil
}

// Parse returns the rules in text. An error starts with the number of its line.
func Parse(text string) (List, error) {
	var list List
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		if err := list.add(line); err != nil {
			return nil, fmt.Errorf("%d: %w", i+1, err)
		}
	}
	return list, nil
}

func (l *List) add(line string) error {
	line, _, _ = strings.Cut(line, "#")
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return errors.New("the file is not UTF-8 text; save it as UTF-8")
	}
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}
	// A kind copied from a report brings its colon along.
	first := strings.ToLower(strings.TrimSuffix(words[0], ":"))
	if first == "version" {
		return checkVersion(strings.Join(words[1:], " "))
	}
	r, err := parseRule(graph.Kind(first), words[1:])
	*l = append(*l, r)
	return err
}

func checkVersion(text string) error {
	switch v, err := strconv.Atoi(text); {
	case err != nil || v < 1:
		return fmt.Errorf("the version is %q; want \"version %d\"", text, version)
	case v > version:
		return fmt.Errorf("the file has version %d, and this release reads up to %d; upgrade lockgraph", v, version)
	}
	return nil
}

func parseRule(kind graph.Kind, patterns []string) (rule, error) {
	r := rule{kind: kind}
	switch {
	case !slices.Contains(kinds, kind):
		return r, fmt.Errorf("%q is no kind of report; want deadlock, stuck, stall, cycle, reread or *, then a space and a pattern", kind)
	case len(patterns) == 0:
		return r, fmt.Errorf("%s needs a pattern: a function or a file of the report, where * matches anything", kind)
	}
	for _, p := range patterns {
		if strings.HasPrefix(p, "//") {
			return r, errors.New("a comment starts with #, not //")
		}
		r.patterns = append(r.patterns, compile(p))
	}
	return r, nil
}

// compile makes a pattern match the whole of a name, or its end from a slash.
// A star matches anything, except where it marks a pointer receiver.
func compile(pattern string) *regexp.Regexp {
	expr := regexp.QuoteMeta(strings.ReplaceAll(pattern, `\`, "/"))
	expr = strings.NewReplacer(`\(\*`, `\(\*`, `\*`, `.*`).Replace(expr)
	return regexp.MustCompile(`(^|/)` + expr + `$`)
}

// Matches reports whether some rule suppresses r.
func (l List) Matches(r graph.Report) bool {
	var names []string
	for _, stack := range stacksOf(r) {
		for _, f := range stack {
			// A module's version is left out too, so that a rule outlives an upgrade.
			file := spell.Unversioned(f.File)
			line := ":" + strconv.Itoa(f.Line)
			names = append(names, f.Func, f.File, f.File+line, file, file+line)
		}
	}
	return slices.ContainsFunc(l, func(rule rule) bool { return rule.matches(r.Kind, names) })
}

func (r rule) matches(kind graph.Kind, names []string) bool {
	for _, p := range r.patterns {
		if !slices.ContainsFunc(names, p.MatchString) {
			return false
		}
	}
	return r.kind == kind || r.kind == anyKind
}

// Rule returns the narrowest rule for r: it names each line at which r takes or
// waits for a lock. A function or a file would also cover its other bugs, and a
// rule that stops matching when lines move fails in the safe direction.
//
// Where locks are taken through a helper, its line is that of every bug. So the
// rule also has the lines at which the stacks of r part from each other.
func Rule(r graph.Report) string {
	var patterns []string
	stacks := slices.DeleteFunc(stacksOf(r), func(s graph.Stack) bool { return len(s) == 0 })
	// Sorted, a stack shares the most with its neighbours.
	slices.SortFunc(stacks, func(a, b graph.Stack) int { return slices.CompareFunc(a, b, compareFrames) })
	stacks = slices.CompactFunc(stacks, slices.Equal)
	for i, stack := range stacks {
		patterns = append(patterns, patternFor(stack.Site()))
		if i > 0 {
			patterns = append(patterns, parting(stacks[i-1], stack)...)
		}
	}
	slices.Sort(patterns)
	return string(r.Kind) + " " + strings.Join(slices.Compact(patterns), " ")
}

func compareFrames(a, b graph.Frame) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// parting returns patterns for the first frames in which two stacks differ.
func parting(a, b graph.Stack) []string {
	for i := range min(len(a), len(b)) {
		if compareFrames(a[i], b[i]) != 0 {
			return []string{patternFor(a[i]), patternFor(b[i])}
		}
	}
	return nil
}

var unspeakable = regexp.MustCompile(`[\s#]`)

func patternFor(f graph.Frame) string {
	dir, file := path.Split(spell.Unversioned(f.File))
	return unspeakable.ReplaceAllString(path.Join(path.Base(dir), file), "*") + ":" + strconv.Itoa(f.Line)
}

// stacksOf returns the stacks at which r takes or waits for a lock.
func stacksOf(r graph.Report) []graph.Stack {
	var stacks []graph.Stack
	for _, e := range r.Edges {
		stacks = append(stacks, e.FromStack, e.ToStack)
	}
	for _, g := range slices.Concat(r.Waiters, r.Holders) {
		for _, h := range g.Holds {
			stacks = append(stacks, h.Stack)
		}
		if g.Wait != nil {
			stacks = append(stacks, g.Wait.Stack)
		}
	}
	return stacks
}
