package golangci_test

import (
	"strings"
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	_ "github.com/lockgraph/lockgraph/analyzer/golangci"
)

// The nested module testdata/golangci runs the plugin in a real golangci-lint.

// settings is what golangci-lint makes of YAML.
type settings = map[string]any

func build(s settings) ([]*analysis.Analyzer, error) {
	newPlugin, err := register.GetPlugin("lockgraph")
	if err != nil {
		return nil, err
	}
	plugin, err := newPlugin(s)
	if err != nil {
		return nil, err
	}
	return plugin.BuildAnalyzers()
}

func TestSettings(t *testing.T) {
	for want, s := range map[string]settings{
		"false true true": nil,
		"true false true": {"strict": true, "disable": []string{"unordered"}},
	} {
		analyzers, err := build(s)
		if err != nil {
			t.Fatal(err)
		}
		var values []string
		for _, name := range []string{"strict", "unordered", "cycle"} {
			values = append(values, analyzers[0].Flags.Lookup(name).Value.String())
		}
		if got := strings.Join(values, " "); got != want {
			t.Errorf("%v: strict, unordered and cycle are %s, want %s", s, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for want, s := range map[string]settings{
		`unknown field "strickt"`:          {"strickt": true},
		`"cylce" is not one of the checks`: {"disable": []string{"cylce"}},
		"disable, a list of checks":        {"disable": "cycle"},
	} {
		if _, err := build(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", s, err, want)
		}
	}
}
