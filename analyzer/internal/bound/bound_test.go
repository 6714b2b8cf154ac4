package bound_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// crowded has correct code that only a large value of some bound can follow.
func crowded() string {
	var b strings.Builder
	b.WriteString("package p\nimport \"sync\"\nvar mu, gate sync.Mutex\nvar m [60]sync.Mutex\nvar on [60]bool\n")
	repeat := func(n int, format string) {
		for i := range n {
			b.WriteString(strings.NewReplacer("#", strconv.Itoa(i), "@", strconv.Itoa(i+1)).Replace(format) + "\n")
		}
	}
	b.WriteString("func Maze(pick func(int) bool) {\n")
	repeat(20, "b# := pick(#); if b# { m[#].Lock() }")
	repeat(20, "if b# { m[#].Unlock() }")
	b.WriteString("}\nfunc Panel(early bool, ")
	repeat(40, "s#,")
	b.WriteString("_ bool) {\nif early { mu.Lock() }\n")
	repeat(40, "if !s# { panic(#) }")
	b.WriteString("if !early { mu.Lock() }\nmu.Unlock()\n}\nvar a, b sync.Mutex\n")
	b.WriteString("func Gated() { mu.Lock(); gate.Lock(); a.Lock(); b.Lock(); b.Unlock(); a.Unlock(); gate.Unlock(); mu.Unlock() }\n")
	b.WriteString("func Gated2() { gate.Lock(); b.Lock(); a.Lock(); a.Unlock(); b.Unlock(); gate.Unlock() }\n")
	repeat(8, "func deep#() { deep@() }")
	b.WriteString("var latch sync.Mutex\nfunc deep8() { if on[0] { latch.Lock() } }\nfunc Twice() { deep0(); latch.Unlock(); deep0(); latch.Unlock() }\n")
	repeat(12, "func far#(c chan int) { far@(c) }")
	b.WriteString(`func far12(c chan int) { for range c {} }
type T struct { mu sync.Mutex; c chan int; next *T; hook func() }
func NewT() *T { return &T{c: make(chan int)} }
func (t *T) Drain() { far0(t.c) }
func (t *T) Other() { for { t.mu.Lock(); t.mu.Unlock(); <-t.c } }
func (t *T) Put()   { t.mu.Lock(); t.c <- 1; t.mu.Unlock() }
func (t *T) last()  { if t.next != nil { t.next.last(); return }; t.mu.Lock(); t.mu.Unlock() }
func (t *T) Walk()  { t.last() }
`)
	return b.String()
}

// faults names the findings of some records by what is wrong, not by where it is
// shown: with fewer edges, another side of a cycle may be blamed.
func faults(roots []*record.Record) map[string]string {
	found := map[string]string{}
	for _, f := range buildtest.Faults(roots...) {
		locks := slices.SortedFunc(slices.Values(f.Locks), func(a, b check.Class) int { return cmp.Compare(a.String(), b.String()) })
		if place := fmt.Sprint(f.Position); f.Check == directive.Cycle {
			found[fmt.Sprint(f.Check, locks)] = place + " " + f.Message
		} else {
			found[fmt.Sprint(f.Check, locks, place)] = f.Message
		}
	}
	return found
}

func TestCorrectCodePastTheBoundsHasGapsAndNoFinding(t *testing.T) {
	t.Parallel()
	r := buildtest.Build(t, map[string]string{"p.go": crowded()})[0]
	if found := faults([]*record.Record{r}); len(found) > 0 {
		t.Errorf("findings: %q", found)
	}
	buildtest.Wants(t, fmt.Sprint(check.Gaps(r)), "Maze more than 48 ways of holding locks", "!Panel more than 48", "!Gated")
}

func TestLoweringABoundMakesNoFinding(t *testing.T) {
	t.Parallel()
	programs := []buildtest.Program{
		buildtest.Fixtures(t, "across", "balance", "blocked", "cycle", "quiet", "relock"),
		buildtest.Load(t, buildtest.Module, buildtest.Archive(t, "../check/testdata/kinds.txtar")),
		buildtest.Load(t, buildtest.Module, map[string]string{"p.go": crowded()}),
	}
	var usual []map[string]string
	for _, p := range programs {
		usual = append(usual, faults(p.Build(t, bound.Default)))
	}
	for b := range bound.Count {
		met := false
		for _, value := range []int{1, 3} {
			limits := bound.Default
			limits[b] = min(value, limits[b])
			for i, p := range programs {
				roots := p.Build(t, limits)
				for key, message := range faults(roots) {
					if usual[i][key] == "" {
						t.Errorf("lowering %q to %d makes %s: %s", bound.Set(0).With(b), value, key, message)
					}
				}
				met = met || slices.ContainsFunc(roots, func(r *record.Record) bool {
					return slices.ContainsFunc(r.Gaps.Get(), func(gap record.Gap) bool { return gap.Bounds.Has(b) })
				})
			}
		}
		if !met {
			t.Errorf("no fixture is noted as having %q, so nothing was tested", bound.Set(0).With(b))
		}
	}
}
