package analyzer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
)

func TestAFunctionPastTheBoundsIsNamedAndGivesNoFinding(t *testing.T) {
	t.Parallel()
	var vars, takes, releases strings.Builder
	for i := range 20 {
		fmt.Fprintf(&vars, "var mu%d sync.Mutex\n", i)
		fmt.Fprintf(&takes, "if pick(%d) { mu%[1]d.Lock() }\n", i)
		fmt.Fprintf(&releases, "if pick(%d) { mu%[1]d.Unlock() }\n", i)
	}
	source := "package p\nimport \"sync\"\n" + vars.String() + "func Maze(pick func(int) bool) {\n" + takes.String() + releases.String() + "}\n"
	result := join(t, analyzer.Config{}, load(t, module(t, map[string]string{"p.go": source}), "."))
	if len(result.Gaps) != 1 || result.Gaps[0].Func != "Maze" || len(result.Findings) > 0 {
		t.Errorf("limits = %v, findings = %q; want one limit, for Maze, and no finding", result.Gaps, places(result.Findings))
	}
}

func TestAChainOfTooManyConditionsIsNamedWhereItIsCut(t *testing.T) {
	t.Parallel()
	for branches, want := range map[int][2]int{4: {1, 0}, 5: {0, 1}} {
		source := "package p\nimport \"sync\"\nvar mu sync.Mutex\nvar pick func() bool\nfunc F0() { mu.Lock(); mu.Unlock() }\n"
		for i := range branches {
			source += fmt.Sprintf("func F%d() { if pick() { F%d() } }\n", i+1, i)
		}
		source += fmt.Sprintf("func Top() { mu.Lock(); defer mu.Unlock(); F%d() }\n", branches)
		result := join(t, faultsOnly, load(t, module(t, map[string]string{"p.go": source}), "."))
		if got := [2]int{len(result.Findings), len(result.Gaps)}; got != want {
			t.Errorf("%d conditional calls give %v findings and limits, want %v", branches, got, want)
		}
	}
}
