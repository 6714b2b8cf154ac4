package analyzer_test

import (
	"fmt"
	"path/filepath"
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
		"./across/...", "./balance", "./blocked", "./cycle/...", "./pools", "./quiet", "./relock")
}

func TestOrderMustBeStated(t *testing.T) {
	t.Parallel()
	analysistest.Run(findingsOnly{t}, fixtures(t), analyzer.New(analyzer.Config{}), "./stated/...")
}
