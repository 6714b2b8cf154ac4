package alias_test

import (
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

func TestOnlyWhatFlowsIsCalledOrRead(t *testing.T) {
	r := buildtest.Source(t, `
type Runner interface{ Run() }
type A struct{}
type B struct{}
func (A) Run() {}
func (B) Run() {}
type Job struct{ now, never Runner }
func start(j *Job) { j.now.Run() }
func root() { start(&Job{now: A{}, never: B{}}) }`)
	p := alias.New(map[string]*record.Record{r.Path: r})
	p.Func(summary.FuncID{Type: ident.TypeID{Pkg: r.Path}, Name: "root"})
	p.Solve()
	var read []string
	for _, f := range p.Funcs {
		read = append(read, f.ID.Type.Name+"."+f.ID.Name)
	}
	if want := []string{".root", ".start", "A.Run"}; !slices.Equal(read, want) {
		t.Fatalf("read %v, want %v", read, want)
	}
	if call := &p.Funcs[1].Ops[0]; !slices.Equal(call.Callees, p.Funcs[2:]) || p.Funcs[2].Callers[0] != call {
		t.Errorf("the call in start has %d callees, want A.Run alone", len(call.Callees))
	}
}
