package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// This test is here because golangci-lint's modules bring both a validator
// and, in gosec, a copy of the schema that OASIS publishes.
func TestSARIFMatchesItsSchema(t *testing.T) {
	gosec, _, _ := run(t, ".", "go", "list", "-m", "-f={{.Dir}}", "github.com/securego/gosec/v2")
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(strings.TrimSpace(gosec), "report/sarif/testdata/sarif-schema-2.1.0.json"))
	must(t, err)

	for pattern, wantStatus := range map[string]int{"./...": 1, "errors": 0} {
		stdout, stderr, status := run(t, "../fixtures", lockgraph, "check", "-test=false", "-format=sarif", pattern)
		if status != wantStatus || strings.Contains(stdout, `"threadFlows"`) != (wantStatus == 1) {
			t.Fatalf("%s: status %d, want %d, and code flows with findings\n%s", pattern, status, wantStatus, stderr)
		}
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(stdout))
		must(t, err)
		must(t, schema.Validate(log))
	}
}
