package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
)

const sharedLocks = "package locks\nimport \"sync\"\nvar A, B sync.Mutex\n"

func nesting(pkg, outer, inner string) string {
	return fmt.Sprintf("package %s\nimport \"m/locks\"\nfunc F() {\nlocks.%s.Lock()\ndefer locks.%[2]s.Unlock()\nlocks.%s.Lock()\ndefer locks.%[3]s.Unlock()\n}\n", pkg, outer, inner)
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
			[]string{"y/y.go:6 cycle"},
		},
		"are reported once, at the import that brings them together": {
			map[string]string{
				"x/x.go": nesting("x", "A", "B"), "y/y.go": nesting("y", "B", "A"),
				"both/both.go": "package both\nimport _ \"m/x\"\nimport _ \"m/y\"\n",
				"top/top.go":   "package top\nimport _ \"m/both\"\nimport _ \"m/x\"\n",
			},
			[]string{"both/both.go:3 cycle"},
		},
		"are not reported again by an importer that follows one side": {
			map[string]string{
				"x/x.go":     nesting("x", "A", "B") + "func G() { locks.B.Lock(); locks.A.Lock(); locks.A.Unlock(); locks.B.Unlock() }\n",
				"top/top.go": strings.Replace(nesting("top", "A", "B"), "\n", "\nimport _ \"m/x\"\n", 1),
			},
			[]string{"x/x.go:9 cycle"},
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
			[]string{"y/y.go:5 relock"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.files["locks/locks.go"] = sharedLocks
			if got := buildtest.Places(buildtest.Faults(buildtest.Build(t, c.files)...)); !slices.Equal(got, c.want) {
				t.Errorf("findings = %q, want %q", got, c.want)
			}
		})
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
		"another module":  {map[string]string{"db/go.mod": ""}, 0},
		"the same module": {map[string]string{}, 1},
	} {
		c.files["db/db.go"], c.files["p.go"] = db, user
		if found := buildtest.Faults(buildtest.Build(t, c.files)[1]); len(found) != c.want {
			t.Errorf("in %s: findings = %q, want %d", name, buildtest.Places(found), c.want)
		}
	}
}
