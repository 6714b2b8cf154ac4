package report

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/checkdoc"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	homePage    = "https://github.com/lockgraph/lockgraph"
	sourceRoot  = "SRCROOT" // what relative paths are relative to
)

// The parts of SARIF 2.1.0 that are written, under the standard's names.
type (
	sarifLog struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}
	run struct {
		Tool               tool                        `json:"tool"`
		OriginalURIBaseIDs map[string]artifactLocation `json:"originalUriBaseIds"`
		ColumnKind         string                      `json:"columnKind"`
		Results            []result                    `json:"results"`
	}
	tool struct {
		Driver driver `json:"driver"`
	}
	driver struct {
		Name           string `json:"name"`
		Version        string `json:"version"`
		InformationURI string `json:"informationUri"`
		Rules          []rule `json:"rules"`
	}
	rule struct {
		ID               string  `json:"id"`
		ShortDescription message `json:"shortDescription"`
		Help             message `json:"help"`
	}
	message struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	result struct {
		RuleID              string            `json:"ruleId"`
		RuleIndex           int               `json:"ruleIndex"`
		Level               string            `json:"level"`
		Message             message           `json:"message"`
		Locations           []location        `json:"locations"`
		CodeFlows           []codeFlow        `json:"codeFlows,omitempty"`
		PartialFingerprints map[string]string `json:"partialFingerprints"`
	}
	codeFlow struct {
		ThreadFlows []threadFlow `json:"threadFlows"`
	}
	threadFlow struct {
		Locations []threadFlowLocation `json:"locations"`
	}
	threadFlowLocation struct {
		Location location `json:"location"`
	}
	location struct {
		PhysicalLocation physicalLocation `json:"physicalLocation"`
		Message          message          `json:"message,omitzero"`
	}
	physicalLocation struct {
		ArtifactLocation artifactLocation `json:"artifactLocation"`
		Region           region           `json:"region,omitzero"`
	}
	artifactLocation struct {
		URI       string `json:"uri"`
		URIBaseID string `json:"uriBaseId,omitempty"`
	}
	region struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
	}
)

// WriteSARIF writes findings as a SARIF 2.1.0 log, with one thread flow for
// each call chain. Their relative paths start at dir.
func WriteSARIF(w io.Writer, findings []Finding, dir string) error {
	r := run{
		Tool:               tool{driver{Name: "lockgraph", Version: cli.Version(), InformationURI: homePage, Rules: rules()}},
		OriginalURIBaseIDs: map[string]artifactLocation{sourceRoot: {URI: strings.TrimSuffix(artifact(dir).URI, "/") + "/"}},
		ColumnKind:         "utf16CodeUnits",
		Results:            []result{},
	}
	for _, f := range findings {
		r.Results = append(r.Results, newResult(f))
	}
	return newEncoder(w).Encode(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []run{r}})
}

func rules() []rule {
	var rules []rule
	for _, topic := range checkdoc.Topics() {
		rules = append(rules, rule{
			ID:               topic.Name,
			ShortDescription: message{Text: topic.Summary},
			Help:             message{Text: topic.Text, Markdown: topic.Text},
		})
	}
	return rules
}

func newResult(f Finding) result {
	at := lineAt(f.Place)
	if f.Source != "" {
		at.Region.StartColumn = len(utf16.Encode([]rune(f.before()))) + 1
	}
	identity := fmt.Appendf(nil, "%q %q %q %q", f.Package, f.Function, f.Locks, trimIndent(f.Source))
	return result{
		RuleID:              string(f.Check),
		RuleIndex:           slices.Index(analyzer.Checks(), f.Check),
		Level:               level(f.Check),
		Message:             plain(f.Message),
		Locations:           []location{{PhysicalLocation: at}},
		CodeFlows:           codeFlows(f.Trace),
		PartialFingerprints: map[string]string{"lockgraph/v1": fmt.Sprintf("%x", sha256.Sum256(identity))},
	}
}

func level(check analyzer.Check) string {
	if check == analyzer.Unordered || check == analyzer.Directive {
		return "warning"
	}
	return "error"
}

// plain keeps a viewer from reading a link into source such as locks[i](x).
func plain(text string) message {
	return message{Text: strings.ReplaceAll(text, "](", `\](`)}
}

func codeFlows(trace []Step) []codeFlow {
	var threads []threadFlow
	for i, step := range trace {
		if i == 0 || step.Chain != trace[i-1].Chain {
			threads = append(threads, threadFlow{})
		}
		thread := &threads[len(threads)-1]
		thread.Locations = append(thread.Locations, threadFlowLocation{location{lineAt(step.Place), plain(step.Message)}})
	}
	if threads == nil {
		return nil
	}
	return []codeFlow{{threads}}
}

// lineAt leaves out the column, which Go counts in bytes and SARIF does not.
func lineAt(p Place) physicalLocation {
	return physicalLocation{ArtifactLocation: artifact(p.File), Region: region{StartLine: p.Line}}
}

func artifact(path string) artifactLocation {
	u := url.URL{Path: filepath.ToSlash(path)}
	if !filepath.IsAbs(path) {
		return artifactLocation{URI: u.String(), URIBaseID: sourceRoot}
	}
	u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/") // C:/dir needs the slash
	return artifactLocation{URI: u.String()}
}
