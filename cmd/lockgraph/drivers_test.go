package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/lockgraph/lockgraph/analyzer"
)

// A finding is what every driver can say of one.
type finding struct {
	position, check, message string
	possible                 bool
}

// The drivers differ in which facts reach a package, so agreement is not given.
// The nested module testdata/golangci holds golangci-lint to the same findings.
func TestDriversAgree(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Abs(checkout + "/testdata/fixtures")
	must(t, err)
	want := underAnalysistest(t, fixtures)
	for _, check := range analyzer.Checks() {
		if !slices.ContainsFunc(want, func(f finding) bool { return f.check == string(check) }) {
			t.Errorf("the fixtures have no finding of %s", check)
		}
	}
	if !slices.ContainsFunc(want, func(f finding) bool { return f.possible }) {
		t.Error("the fixtures have no possible finding")
	}
	s := sessionIn(t, fixtures)
	for driver, got := range map[string][]finding{"go vet": underVet(s), "check": underCheck(s)} {
		for _, f := range slices.Concat(got, want) {
			if inGot, inWant := slices.Contains(got, f), slices.Contains(want, f); inGot != inWant {
				t.Errorf("%s %v, analysistest %v: %v", driver, inGot, inWant, f)
			}
		}
	}
}

// newFinding takes the check's name and the certainty out of the message, where
// only some drivers put them.
func newFinding(position, check, message string) finding {
	message, _, possible := strings.Cut(strings.TrimPrefix(message, check+": "), " (possible")
	return finding{position, check, message, possible}
}

// ignoreWants leaves the fixtures' "want" comments to the analyzer's own test.
type ignoreWants struct{}

func (ignoreWants) Errorf(string, ...any) {}

func underAnalysistest(t *testing.T, dir string) (findings []finding) {
	for _, result := range analysistest.Run(ignoreWants{}, dir, analyzer.New(analyzer.Config{Possible: true, Callout: true}), "./...") {
		must(t, result.Action.Err)
		for _, d := range result.Action.Diagnostics {
			findings = append(findings, newFinding(result.Action.Package.Fset.Position(d.Pos).String(), d.Category, d.Message))
		}
	}
	return findings
}

func underVet(s *session) (findings []finding) {
	if s.run("go", "vet", "-json", "-vettool=$LOCKGRAPH", "-lockgraph.possible", "-lockgraph.callout", "./..."); s.status != 0 {
		s.t.Fatalf("go vet: %s", s.stderr)
	}
	for decoder := json.NewDecoder(strings.NewReader(s.stdout)); decoder.More(); {
		var byPackage map[string]map[string][]struct{ Posn, Category, Message string }
		must(s.t, decoder.Decode(&byPackage))
		for _, byAnalyzer := range byPackage {
			for _, d := range byAnalyzer["lockgraph"] {
				findings = append(findings, newFinding(d.Posn, d.Category, d.Message))
			}
		}
	}
	return findings
}

func underCheck(s *session) (findings []finding) {
	if s.run("lockgraph", "check", "-format=json", "-possible", "-callout", "./..."); s.status != 1 {
		s.t.Fatalf("check: status %d: %s", s.status, s.stderr)
	}
	var result struct {
		Findings []struct {
			Check, File, Message, Certainty string
			Line, Column                    int
		}
	}
	must(s.t, json.Unmarshal([]byte(s.stdout), &result))
	for _, f := range result.Findings {
		position := fmt.Sprintf("%s:%d:%d", filepath.Join(s.dir, f.File), f.Line, f.Column)
		findings = append(findings, finding{position, f.Check, f.Message, f.Certainty == "possible"})
	}
	return findings
}
