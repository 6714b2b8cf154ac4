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
	faults := analyzer.New(analyzer.Config{Disabled: map[analyzer.Check]bool{analyzer.Unordered: true}})
	graph, err := checker.Analyze([]*analysis.Analyzer{faults}, loaded, nil)
	if err != nil {
		log.Fatal(err)
	}
	var results []*analyzer.Result
	for _, root := range graph.Roots {
		if root.Err != nil {
			log.Fatal(root.Err)
		}
		results = append(results, root.Result.(*analyzer.Result))
	}
	for _, f := range analyzer.Join(results).Findings {
		fmt.Println(f.Check, "in", f.Func)
	}
	// Output: cycle in bisque
}
