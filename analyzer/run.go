package analyzer

import (
	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

type part struct{}

func (c Class) ident() ident.Class { return ident.Class{Pkg: c.Package, Name: c.Name} }

func run(*analysis.Pass, Config) *Result { return &Result{part: &part{}} }

// Join puts the results of a program's packages together. The packages must
// have been analyzed in one process, by one analyzer.
func Join(results []*Result) *Program {
	program := &Program{}
	for _, r := range results {
		program.Findings = append(program.Findings, r.Findings...)
	}
	return program
}
