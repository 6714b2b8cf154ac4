package analyzer_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
)

const sharedLocks = "package locks\nimport \"sync\"\nvar A, B sync.Mutex\n"

func nesting(pkg, outer, inner string) string {
	return fmt.Sprintf("package %s\nimport \"m/locks\"\nfunc F() {\nlocks.%s.Lock()\ndefer locks.%[2]s.Unlock()\nlocks.%s.Lock()\ndefer locks.%[3]s.Unlock()\n}\n", pkg, outer, inner)
}

func places(findings []analyzer.Finding) (list []string) {
	for _, f := range findings {
		list = append(list, fmt.Sprintf("%s:%d %s", filepath.Base(f.Position.Filename), f.Position.Line, f.Check))
	}
	return list
}

func TestCyclesBetweenPackages(t *testing.T) {
	t.Parallel()
	const hook = "package hook\nimport \"m/locks\"\nvar Hook func()\nfunc F() {\nlocks.A.Lock()\ndefer locks.A.Unlock()\nHook()\n}\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"that nothing imports together": {
			map[string]string{"x/x.go": nesting("x", "A", "B"), "y/y.go": nesting("y", "B", "A")},
			[]string{"y.go:6 cycle"},
		},
		"are reported once, at the import that brings them together": {
			map[string]string{
				"x/x.go": nesting("x", "A", "B"), "y/y.go": nesting("y", "B", "A"),
				"both/both.go": "package both\nimport _ \"m/x\"\nimport _ \"m/y\"\n",
				"top/top.go":   "package top\nimport _ \"m/both\"\nimport _ \"m/x\"\n",
			},
			[]string{"both.go:3 cycle"},
		},
		"do not join two commands": {
			map[string]string{"x/x.go": nesting("main", "A", "B") + "func main() {}\n", "y/y.go": nesting("main", "B", "A") + "func main() {}\n"},
			nil,
		},
		"go through a callback that an importer stores": {
			map[string]string{
				"hook/hook.go": hook,
				"y/y.go":       "package y\nimport (\"m/hook\"; \"m/locks\")\nfunc init() {\nhook.Hook = func() {\nlocks.A.Lock()\nlocks.A.Unlock()\n}\n}\n",
				"top/top.go":   "package top\nimport _ \"m/y\"\n",
			},
			[]string{"y.go:5 relock"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.files["locks/locks.go"] = sharedLocks
			program := join(t, faultsOnly, load(t, module(t, c.files), "./..."))
			if got := places(program.Findings); !slices.Equal(got, c.want) {
				t.Errorf("findings = %q, want %q", got, c.want)
			}
		})
	}
}

func TestOutputAndFactsAreTheSameEveryTime(t *testing.T) {
	t.Parallel()
	pkgs := load(t, fixtures(t), "./cycle", "./blocked", "./across/app")
	first, second := analyze(t, analyzer.Config{}, pkgs), analyze(t, analyzer.Config{}, pkgs)
	a, b := analyzer.Join(results(t, first), analyzer.Config{}), analyzer.Join(results(t, second), analyzer.Config{})
	if len(a.Findings) == 0 || !reflect.DeepEqual(a, b) {
		t.Errorf("two runs differ:\n%v\n%v", places(a.Findings), places(b.Findings))
	}
	for i := range first {
		if fact := encodedFact(t, first[i]); len(fact) == 0 || !bytes.Equal(fact, encodedFact(t, second[i])) {
			t.Errorf("the fact of %s is empty or differs between runs", first[i].Package)
		}
	}
}

func TestALockThatADependencyKeepsForAHandleMakesNoCycle(t *testing.T) {
	t.Parallel()
	const db = `package db
import "sync"
type DB struct{ meta, pages sync.RWMutex }
func (d *DB) pin()   { d.meta.Lock(); d.pages.RLock(); d.meta.Unlock() }
func (d *DB) Begin() { d.pin() }
func (d *DB) End()   { d.pages.RUnlock() }
func (d *DB) Grow()  { d.meta.Lock(); d.pages.Lock(); d.pages.Unlock(); d.meta.Unlock() }
`
	const user = "package p\nimport \"m/db\"\nfunc Copy(from, to *db.DB) {\nfrom.Begin()\ndefer from.End()\nto.Grow()\n}\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"another module":  {map[string]string{"go.mod": "require m/db v0.0.0\nreplace m/db => ./db\n", "db/go.mod": "module m/db\n\ngo 1.26\n"}, 0},
		"the same module": {map[string]string{}, 1},
	} {
		c.files["db/db.go"], c.files["p.go"] = db, user
		if found := join(t, faultsOnly, load(t, module(t, c.files), ".")).Findings; len(found) != c.want {
			t.Errorf("in %s: findings = %q, want %d", name, places(found), c.want)
		}
	}
}
