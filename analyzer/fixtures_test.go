package analyzer_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/lockgraph/lockgraph/analyzer"
)

// findingsOnly passes on all that analysistest objects to, except that the
// fixtures do not spell out the fact of each package.
type findingsOnly struct{ t *testing.T }

func (f findingsOnly) Errorf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !strings.Contains(message, "unexpected fact") {
		f.t.Error(message)
	}
}

func fixtures(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../testdata/fixtures")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFaultsAreFoundAndCorrectCodeIsLeftAlone(t *testing.T) {
	t.Parallel()
	a := analyzer.New(faultsOnly)
	analysistest.Run(findingsOnly{t}, fixtures(t), a,
		"./across/...", "./balance", "./blocked", "./cycle/...", "./pools", "./quiet", "./relock", "./stuck/...")
}

func TestOrderMustBeStated(t *testing.T) {
	t.Parallel()
	analysistest.Run(findingsOnly{t}, fixtures(t), analyzer.New(analyzer.Config{}), "./stated/...")
}

func TestStrictReportsEveryCallThatTakesASecondLock(t *testing.T) {
	t.Parallel()
	pkgs := load(t, fixtures(t), "./stated/unordered")
	count := func(config analyzer.Config) int {
		found := join(t, config, pkgs).Findings
		return len(slices.DeleteFunc(found, func(f analyzer.Finding) bool { return f.Func != "Desk.Callee" }))
	}
	if usual, strict := count(analyzer.Config{}), count(analyzer.Config{Strict: true}); usual != 1 || strict != 3 {
		t.Errorf("Desk.Callee has %d findings, and %d when strict; want 1 and 3", usual, strict)
	}
}
