package waits_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
)

var (
	choice = regexp.MustCompile(`«(.*?)¦(.*?)»`)
	mark   = regexp.MustCompile(`// (stuck|blocked)$`)
)

func TestEachHangIsLikelyAndItsFixIsNot(t *testing.T) {
	t.Parallel()
	for name, text := range buildtest.Archive(t, "testdata/forms.txtar") {
		t.Run(name, func(t *testing.T) {
			var want []string
			for i, line := range strings.Split(text, "\n") {
				if m := mark.FindStringSubmatch(line); m != nil {
					want = append(want, fmt.Sprintf("p.go:%d %s", i+1, m[1]))
				}
			}
			if got := likely(t, choice.ReplaceAllString(text, "$1")); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if got := likely(t, choice.ReplaceAllString(text, "$2")); len(got) > 0 {
				t.Errorf("the fix has %q", got)
			}
		})
	}
}

// likely returns the places of the likely findings in some declarations.
func likely(t *testing.T, declarations string) []string {
	head := "package p;"
	for _, pkg := range []string{"context", "database/sql", "golang.org/x/sync/errgroup", "log", "sync", "sync/atomic", "time"} {
		if strings.Contains(declarations, path.Base(pkg)+".") {
			head += fmt.Sprintf("import %q;", pkg)
		}
	}
	places := buildtest.Places(buildtest.Faults(buildtest.Build(t, map[string]string{"p.go": head + declarations})...))
	return slices.DeleteFunc(places, func(place string) bool { return strings.HasSuffix(place, "?") })
}
