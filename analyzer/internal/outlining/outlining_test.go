package outlining_test

import (
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

func TestOpsHaveTheLinesOfATraceAndTheirSites(t *testing.T) {
	r := buildtest.Source(t, `type T struct { n int64; mu sync.Mutex; in chan int }
func (t *T) self() *T { return t }
func (t *T) f(out chan int) {
	t.self().
		mu.Lock()
	select {
	case <-t.in:
	case out <- 1:
	}
}`)
	id := summary.FuncID{Type: ident.TypeID{Pkg: r.Path, Name: "T"}, Name: "f"}
	type op struct {
		kind outline.OpKind
		line int
		text string
	}
	var got []op
	for _, o := range r.Outlines.Funcs.Get(id).Ops {
		got = append(got, op{o.Kind, o.Line, r.Funcs.Get(id).Sites[o.Site-1].At.Text})
	}
	want := []op{{outline.Call, 7, "t.self"}, {outline.Call, 8, "t.self().mu.Lock"}, {outline.Recv, 9, "select"}, {outline.Send, 9, "select"}}
	if !slices.Equal(got, want) {
		t.Errorf("ops = %v, want %v", got, want)
	}
	if offset := r.Outlines.Offsets.Get()[ident.Class{Pkg: r.Path, Name: "T.mu"}]; offset != 8 {
		t.Errorf("mu lies at %d, want 8", offset)
	}
}
