package analyzer_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
)

func TestOutputAndFactsAreTheSameEveryTime(t *testing.T) {
	t.Parallel()
	pkgs := load(t, fixtures(t), "./cycle", "./blocked", "./across/app")
	first, second := analyze(t, analyzer.Config{}, pkgs), analyze(t, analyzer.Config{}, pkgs)
	a, b := analyzer.Join(results(t, first), analyzer.Config{}), analyzer.Join(results(t, second), analyzer.Config{})
	if len(a.Findings) == 0 || !reflect.DeepEqual([]any{a.Findings, a.Edges(), a.Orders()}, []any{b.Findings, b.Edges(), b.Orders()}) {
		t.Errorf("two runs differ:\n%v\n%v", a.Findings, b.Findings)
	}
	for i := range first {
		if fact := encodedFact(t, first[i]); len(fact) == 0 || !bytes.Equal(fact, encodedFact(t, second[i])) {
			t.Errorf("the fact of %s is empty or differs between runs", first[i].Package)
		}
	}
}
