package analyzer_test

import (
	"fmt"
	"log"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
)

// A driver of your own runs the analyzer on each package, and joins the results.
func ExampleJoin() {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax}, "../testdata/demo/kilns")
	if err != nil {
		log.Fatal(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.Analyzer}, loaded, nil)
	if err != nil {
		log.Fatal(err)
	}
	var results []*analyzer.Record
	for _, root := range graph.Roots {
		if root.Err != nil {
			log.Fatal(root.Err)
		}
		results = append(results, root.Result.(*analyzer.Record))
	}
	faults := analyzer.Config{Disabled: map[analyzer.Check]bool{analyzer.Unordered: true}}
	for _, f := range analyzer.Join(results, faults).Findings {
		fmt.Println(f.Check, "in", f.Func)
	}
	// Output: cycle in bisque
}
