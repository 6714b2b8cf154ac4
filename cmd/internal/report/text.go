package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lockgraph/lockgraph/analyzer"
)

const (
	maxOtherPlaces = 5   // of a folded entry that are listed
	maxAligned     = 40  // a place that is wider does not push the others' source aside
	maxSource      = 100 // characters of a step's line
)

// A style is the parameter of a terminal's "select graphic rendition" code.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	yellow style = "1;33"
)

// WriteText writes findings for a person: faults first, each as one line and
// the steps of its sides; then unordered, folded to one entry for each pair of
// locks; then the count of each check, and what to do about unordered.
func WriteText(w io.Writer, findings []Finding, color bool) error {
	if len(findings) == 0 {
		return nil
	}
	t := &text{color: color}
	var unordered []Finding
	for _, f := range findings {
		if f.Check == analyzer.Unordered && f.Certainty == analyzer.Likely {
			unordered = append(unordered, f)
		} else {
			t.entry(f, nil)
		}
	}
	pairs := byPair(unordered)
	for _, pair := range pairs {
		t.entry(pair[0], pair[1:])
	}
	t.counts(findings)
	t.advice(unordered)
	_, err := io.WriteString(w, t.String())
	return err
}

// byPair groups findings by their locks, in the order of each group's first.
func byPair(findings []Finding) [][]Finding {
	var pairs [][]Finding
	index := make(map[[2]string]int)
	for _, f := range findings {
		var key [2]string
		copy(key[:], f.Locks)
		i, seen := index[key]
		if !seen || len(f.Locks) < 2 { // a lock without a class is in no known pair
			i, pairs = len(pairs), append(pairs, nil)
			index[key] = i
		}
		pairs[i] = append(pairs[i], f)
	}
	return pairs
}

type text struct {
	strings.Builder
	color bool
}

// paint styles s. It also disarms control characters, which source may hold.
func (t *text) paint(st style, s string) string {
	if s = printable(s); !t.color {
		return s
	}
	return "\x1b[" + string(st) + "m" + s + "\x1b[0m"
}

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func (t *text) entry(f Finding, others []Finding) {
	st := yellow
	if f.isFault() && f.Certainty == analyzer.Likely {
		st = red
	}
	fmt.Fprintf(t, "%s: %s: %s\n", t.paint(bold, f.text()), t.paint(st, string(f.Check)), printable(f.Summary))
	if !slices.ContainsFunc(f.Trace, f.isAt) {
		t.excerpt(f.Place, st)
	}
	t.sides(f, st)
	if f.Check != analyzer.Directive {
		fmt.Fprintf(t, "    %s\n", t.paint(faint, f.belief()))
	}
	t.otherPlaces(others)
	t.WriteString("\n")
}

func (f Finding) isAt(s Step) bool { return s.File == f.File && s.Line == f.Line }

func (t *text) excerpt(p Place, st style) {
	if p.Source != "" {
		fmt.Fprintf(t, "%s %s\n", t.paint(faint, fmt.Sprintf("%6d |", p.Line)), printable(trimIndent(p.Source)))
		fmt.Fprintf(t, "%s %s%s\n", t.paint(faint, "       |"), blank(trimIndent(p.before())), t.paint(st, "^"))
	}
}

// sides lists the steps of each side under its title, and marks the finding's own line.
func (t *text) sides(f Finding, st style) {
	width := 0
	for _, s := range f.Trace {
		if n := utf8.RuneCountInString(s.fileLine()); n <= maxAligned {
			width = max(width, n)
		}
	}
	for side, title := range f.Sides {
		fmt.Fprintf(t, "    %s\n", printable(title))
		for _, s := range f.chain(side) {
			mark := " "
			if f.isAt(s) {
				mark = t.paint(st, ">")
			}
			fmt.Fprintf(t, "      %s %s  %s\n", mark, t.paint(faint, fmt.Sprintf("%-*s", width, s.fileLine())), printable(s.code()))
		}
	}
}

// code returns the step's line of source or, if that is not here, its call.
func (s Step) code() string {
	code := cmp.Or(trimIndent(s.Source), s.Message)
	if utf8.RuneCountInString(code) > maxSource {
		return fmt.Sprintf("%.*s...", maxSource, code)
	}
	return code
}

func trimIndent(s string) string { return strings.TrimLeft(s, " \t"+byteOrderMark) }

// blank returns white space as wide as s.
func blank(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, s)
}

func (t *text) otherPlaces(others []Finding) {
	if len(others) == 0 {
		return
	}
	var places []string
	for _, f := range others[:min(len(others), maxOtherPlaces)] {
		places = append(places, f.fileLine())
	}
	if more := len(others) - len(places); more > 0 {
		places = append(places, fmt.Sprintf("and %d more (-format=json lists all)", more))
	}
	fmt.Fprintf(t, "    the same pair at %s\n", printable(strings.Join(places, ", ")))
}

func (t *text) counts(findings []Finding) {
	count := make(map[analyzer.Check]int)
	for _, f := range findings {
		count[f.Check]++
	}
	var parts []string
	for _, check := range analyzer.Checks() {
		if count[check] > 0 && check != analyzer.Unordered {
			parts = append(parts, fmt.Sprintf("%d %s", count[check], check))
		}
	}
	if pairs := len(byPair(slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Check != analyzer.Unordered }))); pairs > 0 {
		parts = append(parts, fmt.Sprintf("%d %s (%s of locks)", count[analyzer.Unordered], analyzer.Unordered, Count(pairs, "pair")))
	}
	fmt.Fprintln(t, t.paint(bold, Count(len(findings), "finding")+": "+strings.Join(parts, ", ")))
}

func (t *text) advice(unordered []Finding) {
	if len(unordered) == 0 {
		return
	}
	t.WriteString("Give the unordered locks one order, in either way:\n")
	t.WriteString("  declare it: 'lockgraph order -w' writes the //lockgraph:order lines\n")
	t.WriteString("  take them through lock.InOrder, at every nesting of the pair")
	if fixable := len(slices.DeleteFunc(unordered, func(f Finding) bool { return !f.Fixable })); fixable > 0 {
		fmt.Fprintf(t, ": -fix rewrites %d", fixable)
	}
	t.WriteString("\n")
}

// Count returns n and a regular noun that agrees with it.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
