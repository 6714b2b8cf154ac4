// Package golangci is lockgraph's module plugin for golangci-lint. Importing
// it registers the linter "lockgraph"; name it in .custom-gcl.yml.
//
// Its settings in .golangci.yml are
//
//	settings:
//	  disable: [unordered] # checks to switch off
//	  callout: true        # switch that check on
//	  strict: true         # make unordered flag every nesting
//	  possible: true       # report possible findings too
//	  baseline: .lockgraph.json # findings to accept
//
// Any other setting, or an unknown check, is an error.
package golangci

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"slices"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
)

func init() { register.Plugin("lockgraph", newPlugin) }

type settings struct {
	Disable  []analyzer.Check `json:"disable"`
	Callout  bool             `json:"callout"`
	Strict   bool             `json:"strict"`
	Possible bool             `json:"possible"`
	Baseline string           `json:"baseline"`
}

type plugin struct{ config analyzer.Config }

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, fmt.Errorf("%w (the settings are disable, a list of checks; callout; strict; possible; and baseline, a file)", err)
	}
	config := analyzer.Config{Callout: s.Callout, Strict: s.Strict, Possible: s.Possible, Disabled: make(map[analyzer.Check]bool)}
	for _, check := range s.Disable {
		if !slices.Contains(analyzer.Checks(), check) {
			return nil, fmt.Errorf("disable: %q is not one of the checks %v", check, analyzer.Checks())
		}
		config.Disabled[check] = true
	}
	if s.Baseline != "" {
		config.Baseline, err = baseline.Find(s.Baseline)
	}
	return plugin{config}, err
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	a := analyzer.New(p.config)
	run := a.Run
	a.Run = func(pass *analysis.Pass) (any, error) {
		filtered := *pass
		filtered.Report = func(d analysis.Diagnostic) { pass.Report(withoutWideFixes(pass.Fset, d)) }
		return run(&filtered)
	}
	return []*analysis.Analyzer{a, stamp(p.config.Baseline)}, nil
}

// stamp returns an analyzer that does nothing, but is named after a baseline's
// content. golangci-lint keys its cache on the names of analyzers, and would
// otherwise go on accepting what a baseline no longer has.
func stamp(b baseline.Baseline) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: fmt.Sprintf("lockgraph_baseline_%x", sha256.Sum256(b.Encode())),
		Doc:  "keep results apart that had different baselines",
		Run:  func(*analysis.Pass) (any, error) { return nil, nil },
	}
}

// withoutWideFixes drops the fixes that reach beyond the diagnostic's file.
// golangci-lint would apply only the edits within it, and a pair of locks that
// is rewritten in part can deadlock.
func withoutWideFixes(fset *token.FileSet, d analysis.Diagnostic) analysis.Diagnostic {
	elsewhere := func(e analysis.TextEdit) bool { return fset.File(e.Pos) != fset.File(d.Pos) }
	d.SuggestedFixes = slices.DeleteFunc(slices.Clone(d.SuggestedFixes), func(fix analysis.SuggestedFix) bool {
		return slices.ContainsFunc(fix.TextEdits, elsewhere)
	})
	return d
}
