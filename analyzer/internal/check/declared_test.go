package check_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/build"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
)

// holding returns a function that holds the locks, named by one letter each, all at once.
func holding(locks string) string {
	text := "func " + strings.ToUpper(locks) + "() {\n"
	for _, l := range locks {
		text += fmt.Sprintf("%c.Lock()\ndefer %[1]c.Unlock()\n", l)
	}
	return text + "}\n"
}

func joinedSource(t *testing.T, source string) *check.Program {
	roots := buildtest.Build(t, map[string]string{"p.go": "package p\nimport \"sync\"\nvar a, b, c, d, e sync.Mutex\n" + source})
	return check.Join(roots, build.Join(roots, bound.Default), check.Config{})
}

func TestDeclarationsAndAdvice(t *testing.T) {
	const (
		leaf   = "//lockgraph:leaf b\n"
		getter = "var Get func(int) *sync.Mutex\n"
	)
	for name, test := range map[string]struct {
		source string
		want   []string // a pattern for each finding
	}{
		"a leaf under anything":  {leaf + holding("ab") + holding("cb"), nil},
		"a lock under a leaf":    {leaf + holding("ba"), []string{`^cycle: .*declares leaf b`}},
		"a leaf under a leaf":    {leaf + "//lockgraph:leaf c // a remark\n" + holding("bc"), []string{`^cycle: .*declares leaf b`}},
		"an order under a leaf":  {leaf + "//lockgraph:order b < c\n", []string{`^directive: .*leaf b contradicts b < c`}},
		"a leaf that is no lock": {"//lockgraph:leaf zzz\n", []string{`^directive: .*names zzz`}},
		"two leaves in one":      {"//lockgraph:leaf a, b\n// lockgraph:leaf c\n", []string{`^directive: leaf takes one lock`, `^directive: .*ordinary comment`}},
		"a third lock between": {"//lockgraph:order c < a\n" + holding("abc"), []string{
			`^unordered: b is taken.*other way round`, `^cycle: .*declares c < a`, `^unordered: c is taken.*other way round`,
		}},
		"at a call that relocks too": {"//lockgraph:order b < a\nfunc g() { b.Lock(); b.Unlock(); a.Lock(); a.Unlock() }\nfunc F() {\na.Lock()\ng()\na.Unlock()\n}\n", []string{
			`^cycle: .*declares b < a`, `^relock: `,
		}},
		"one order":   {holding("ab"), []string{`^unordered: .*InOrder, or declare //lockgraph:order a < b$`}},
		"both orders": {holding("ab") + holding("ba"), []string{`^unordered: .*other way round.*everywhere$`, `^cycle: `, `^unordered: .*other way round.*everywhere$`}},
		"far apart": {"func F() {\na.Lock()\ndefer a.Unlock()\nprintln()\nb.Lock()\nb.Unlock()\n}\n", []string{
			`^unordered: [^;]*; release the first before you take the second, or declare`,
		}},
		"no name, and no cure": {getter + "func F() {\nx := Get(1)\nx.Lock()\ndefer x.Unlock()\nprintln()\nb.Lock()\nb.Unlock()\n}\n", nil},
		"no name, but a cure": {getter + "func F(i, j int) {\nx, y := Get(i), Get(j)\nx.Lock()\ny.Lock()\ny.Unlock()\nx.Unlock()\n}\n", []string{
			`^unordered: y is taken .*while x is held.*; take both with lock.InOrder$`,
		}},
	} {
		var got []string
		for _, f := range joinedSource(t, test.source).Findings {
			got = append(got, fmt.Sprintf("%s: %s", f.Check, f.Message))
		}
		if !slices.EqualFunc(got, test.want, func(got, want string) bool { return regexp.MustCompile(want).MatchString(got) }) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(test.want, "\n"))
		}
	}
}

func TestCheckAcceptsTheOrdersThatItSuggests(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	whole, partial := 0, 0
	for range 150 {
		source := randomNestings(random)
		before := joinedSource(t, source)
		lines, left := declare(before)
		after := joinedSource(t, source+strings.Join(lines, ""))
		again, stillLeft := declare(after)
		count := func(p *check.Program, c directive.Check) int {
			return len(slices.DeleteFunc(slices.Clone(p.Findings), func(f check.Finding) bool { return f.Check != c }))
		}
		objects := slices.ContainsFunc(after.Findings, func(f check.Finding) bool {
			return f.Check == directive.Directive || strings.Contains(f.Message, " declares ")
		})
		hides := count(before, directive.Cycle) > 0 != (count(after, directive.Cycle) > 0)
		if objects || hides || len(again) > 0 || (stillLeft == 0) != (count(after, directive.Unordered) == 0) {
			t.Fatalf("%s%s\ngives %q, and %v", source, strings.Join(lines, ""), again, after.Findings)
		}
		if left > 0 {
			partial++
			continue
		}
		whole++
		for i := range lines {
			if len(joinedSource(t, source+strings.Join(slices.Concat(lines[:i], lines[i+1:]), "")).Findings) == 0 {
				t.Fatalf("%sdoes not need %s", source, lines[i])
			}
		}
	}
	if whole < 20 || partial < 20 {
		t.Errorf("%d programs could be declared whole, and %d could not", whole, partial)
	}
}

func randomNestings(random *rand.Rand) (source string) {
	for range 1 + random.IntN(5) {
		var locks string
		for _, i := range random.Perm(5)[:2+random.IntN(2)] {
			locks += string(rune('a' + i))
		}
		if !strings.Contains(source, holding(locks)) {
			source += holding(locks)
		}
	}
	return source
}

// declare returns the suggested directives, and how many pairs are left without one.
func declare(p *check.Program) (lines []string, left int) {
	for _, o := range p.Orders() {
		if o.Against.IsValid() {
			left++
		} else {
			lines = append(lines, fmt.Sprintf("//lockgraph:order %s < %s\n", o.Names[0], o.Names[1]))
		}
	}
	return lines, left
}
