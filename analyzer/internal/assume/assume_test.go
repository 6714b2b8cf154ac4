package assume_test

import (
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// dependency is a package of another module, for the fixtures that need one.
const dependency = `package dep
import "sync"
type Store struct { meta, pages sync.RWMutex; Strict bool }
func (s *Store) With(f func()) { s.meta.Lock(); defer s.meta.Unlock(); f() }
func (s *Store) Check()        { if s.Strict { s.meta.Lock(); s.meta.Unlock() } }
func (s *Store) pin()          { s.meta.Lock(); s.pages.RLock(); s.meta.Unlock() }
func (s *Store) Begin()        { s.pin() }
func (s *Store) End()          { s.pages.RUnlock() }
func (s *Store) Grow()         { s.meta.Lock(); s.pages.Lock(); s.pages.Unlock(); s.meta.Unlock() }
type Node struct{}
var Nodes []*Node
func (n *Node) Name()     {}
func (n *Node) Register() { Nodes = append(Nodes, n) }
`

// programs iterates over the two programs of each section of a fixture.
func programs(t *testing.T, file string) iter.Seq2[string, string] {
	sections := buildtest.Archive(t, filepath.Join("testdata", file))
	return func(yield func(name, source string) bool) {
		for name, text := range sections {
			shared, rest, _ := strings.Cut(text, "// Right")
			right, wrong, found := strings.Cut(rest, "// Wrong")
			if !found {
				t.Fatalf("%s lacks a right or a wrong part", name)
			}
			if !yield(name+"/right", shared+"//"+right) || !yield(name+"/wrong", shared+"//"+wrong) {
				return
			}
		}
	}
}

func analyze(t *testing.T, source string) (*record.Record, []check.Finding) {
	head := "package p\n"
	for name, pkg := range map[string]string{"sync.": "sync", "atomic.": "sync/atomic", "slog.": "log/slog", "dep.": "m/dep"} {
		if strings.Contains(source, name) {
			head += fmt.Sprintf("import %q\n", pkg)
		}
	}
	records := buildtest.Build(t, map[string]string{"p.go": head + source, "dep/dep.go": dependency, "dep/go.mod": ""})
	r := records[slices.IndexFunc(records, func(r *record.Record) bool { return r.Path == buildtest.Module })]
	return r, buildtest.Faults(r)
}

func TestEveryAssumptionHasAFixtureAndWords(t *testing.T) {
	covered := map[string]bool{}
	for _, file := range []string{"making.txtar", "hiding.txtar"} {
		for name := range programs(t, file) {
			covered[name] = true
		}
	}
	for one := range assume.All.Each() {
		if one.Text() == "" || !covered[one.String()+"/wrong"] {
			t.Errorf("assumption %#x (%s) lacks its words or its fixture", uint64(one), one)
		}
	}
}

func TestAFindingNamesWhatItAssumes(t *testing.T) {
	for name, source := range programs(t, "making.txtar") {
		t.Run(name, func(t *testing.T) {
			_, findings := analyze(t, source)
			names := func(a check.Assumption) bool { return a.Name == path.Dir(name) }
			i := slices.IndexFunc(findings, func(f check.Finding) bool { return slices.ContainsFunc(f.Assumes, names) })
			if i < 0 {
				t.Fatalf("no finding names the assumption: %+v", findings)
			}
			guesses := slices.ContainsFunc(findings[i].Assumes, func(a check.Assumption) bool { return !a.Trusted })
			if guesses != (findings[i].Certainty == check.Possible) {
				t.Errorf("the finding is %s, and assumes %v", findings[i].Certainty, findings[i].Assumes)
			}
		})
	}
}

func TestTheRecordNamesWhatHidAFinding(t *testing.T) {
	for name, source := range programs(t, "hiding.txtar") {
		t.Run(name, func(t *testing.T) {
			r, findings := analyze(t, source)
			if printed := buildtest.Printed(t, r, ""); len(findings) > 0 || !strings.Contains(printed, "assumes "+path.Dir(name)+":") {
				t.Errorf("want no finding, and the assumption in the record; got %+v and\n%s", findings, printed)
			}
		})
	}
}
