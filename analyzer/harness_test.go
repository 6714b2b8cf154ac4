package analyzer_test

import (
	"bytes"
	"encoding/gob"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
)

var faultsOnly = analyzer.Config{Disabled: map[analyzer.Check]bool{analyzer.Unordered: true}}

func load(tb testing.TB, dir string, patterns ...string) []*packages.Package {
	tb.Helper()
	pkgs, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadAllSyntax | packages.NeedModule}, patterns...)
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		tb.Fatalf("cannot load %v: %v", patterns, err)
	}
	return pkgs
}

func analyze(tb testing.TB, config analyzer.Config, pkgs []*packages.Package) []*checker.Action {
	tb.Helper()
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.New(config)}, pkgs, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return graph.Roots
}

func results(tb testing.TB, actions []*checker.Action) (all []*analyzer.Record) {
	tb.Helper()
	for _, action := range actions {
		result, ok := action.Result.(*analyzer.Record)
		if !ok {
			tb.Fatalf("%s: %v", action.Package, action.Err)
		}
		all = append(all, result)
	}
	return all
}

// encodedFact returns what go vet would store for the action's package.
func encodedFact(tb testing.TB, action *checker.Action) []byte {
	tb.Helper()
	var encoded bytes.Buffer
	for _, f := range action.AllPackageFacts() {
		if f.Package == action.Package.Types {
			if err := gob.NewEncoder(&encoded).Encode(f.Fact); err != nil {
				tb.Fatal(err)
			}
		}
	}
	return encoded.Bytes()
}

// join returns what the records of the packages show together.
func join(tb testing.TB, config analyzer.Config, pkgs []*packages.Package) *analyzer.Program {
	tb.Helper()
	return analyzer.Join(results(tb, analyze(tb, config, pkgs)), config)
}
