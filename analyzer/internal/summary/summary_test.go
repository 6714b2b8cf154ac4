package summary_test

import (
	"go/token"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

func constant(text string) ident.Path { return ident.At(ident.Root{Kind: ident.Const, Name: text}) }

func TestWhatAGuardDecides(t *testing.T) {
	x, y := summary.Param(0).Path, summary.Param(1).Path
	facts := summary.Guard{summary.Equal(x, constant("2"), true), summary.Equal(y, summary.False, true)}
	for _, c := range []struct {
		cond         summary.Cond
		holds, known bool
	}{
		{summary.Equal(constant("2"), x, true), true, true},
		{summary.Equal(x, constant("3"), true), false, true},
		{summary.Cond{Test: summary.Test{X: x, Y: constant("10"), Less: true}, Is: true}, true, true},
		{summary.Equal(y, ident.True, true), false, true},
		{summary.Equal(summary.Param(2).Path, ident.Nil, true), false, false},
		{summary.Equal(ident.Path{}, ident.Path{}, true), false, false}, // two unknown values
	} {
		if holds, known := facts.Decide(c.cond); holds != c.holds || known != c.known {
			t.Errorf("%+v: got %t, %t", c, holds, known)
		}
	}
}

func TestALongTraceKeepsItsTotalsAndShowsItsEnds(t *testing.T) {
	var trace *summary.Trace
	for line := 30; line > 0; line-- {
		trace = trace.From(&summary.Site{Position: token.Position{Filename: "/src/a.go", Line: line}, Text: "f", Branch: line%10 == 0})
	}
	if trace.Len() != 30 || trace.Conditions() != 3 || trace.Ends() != "a.go:1 -> a.go:30" {
		t.Errorf("got %d steps, %d conditions and the ends %s", trace.Len(), trace.Conditions(), trace.Ends())
	}
	if text := trace.String(); !strings.HasPrefix(text, "f at a.go:1 -> 18 more -> f at a.go:20 -> ") {
		t.Errorf("got %s", text)
	}
}
