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
		Invocations        []invocation                `json:"invocations"`
		Results            []result                    `json:"results"`
	}
	invocation struct {
		ExecutionSuccessful bool           `json:"executionSuccessful"`
		Notifications       []notification `json:"toolExecutionNotifications,omitempty"`
	}
	notification struct {
		Level   string  `json:"level"`
		Message message `json:"message"`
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
		FullDescription  message `json:"fullDescription"`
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
		Properties          properties        `json:"properties"`
	}
	properties struct {
		Certainty analyzer.Certainty `json:"certainty"`
		Assumes   []Assumption       `json:"assumes,omitempty"`
	}
	codeFlow struct {
		ThreadFlows []threadFlow `json:"threadFlows"`
	}
	threadFlow struct {
		Message   message              `json:"message,omitzero"`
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

// WriteSARIF writes a result as a SARIF 2.1.0 log, with one thread flow for
// each call chain. Its relative paths start at dir.
func WriteSARIF(w io.Writer, found Result, dir string) error {
	r := run{
		Tool:               tool{driver{Name: "lockgraph", Version: cli.Version(), InformationURI: homePage, Rules: rules()}},
		OriginalURIBaseIDs: map[string]artifactLocation{sourceRoot: {URI: strings.TrimSuffix(artifact(dir).URI, "/") + "/"}},
		ColumnKind:         "utf16CodeUnits",
		Invocations:        []invocation{newInvocation(found)},
		Results:            []result{},
	}
	seen := fingerprints{}
	for _, f := range found.Findings {
		r.Results = append(r.Results, newResult(f, seen.next(f)))
	}
	return newEncoder(w).Encode(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []run{r}})
}

func newInvocation(found Result) invocation {
	i := invocation{ExecutionSuccessful: found.Error == ""}
	if found.Error != "" {
		i.Notifications = append(i.Notifications, notification{"error", plain(found.Error)})
	}
	for _, caveat := range found.Caveats() {
		i.Notifications = append(i.Notifications, notification{"note", plain(caveat)})
	}
	return i
}

func rules() []rule {
	var rules []rule
	for _, topic := range checkdoc.Topics() {
		opening, _, _ := strings.Cut(strings.ReplaceAll(topic.Text, "\r", ""), "\n\n")
		rules = append(rules, rule{
			ID:               topic.Name,
			ShortDescription: plain(topic.Summary),
			FullDescription:  plain(strings.Join(strings.Fields(opening), " ")),
			Help:             message{Text: plain(topic.Text).Text, Markdown: braces.Replace(topic.Text)},
		})
	}
	return rules
}

// fingerprints counts the findings of each identity.
type fingerprints map[[sha256.Size]byte]int

// next returns what stays the same while a finding's line moves. Like GitHub's
// own, it ends in a count that tells like lines apart.
func (seen fingerprints) next(f Finding) string {
	identity := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", f.Check, f.Package, f.Function, f.Locks, strings.Fields(trimIndent(f.Source))))
	seen[identity]++
	return fmt.Sprintf("%x:%d", identity[:8], seen[identity])
}

func newResult(f Finding, fingerprint string) result {
	at, text := lineAt(f.Place), f.Message
	if f.Source != "" {
		at.Region.StartColumn = len(utf16.Encode([]rune(f.before()))) + 1
	}
	if f.Certainty != analyzer.Likely {
		text += " (" + f.belief() + ")"
	}
	return result{
		RuleID:              string(f.Check),
		RuleIndex:           slices.Index(analyzer.Checks(), f.Check),
		Level:               level(f),
		Message:             plain(text),
		Locations:           []location{{PhysicalLocation: at}},
		CodeFlows:           codeFlows(f),
		PartialFingerprints: map[string]string{"primaryLocationLineHash": fingerprint}, // the only one that GitHub reads
		Properties:          properties{f.Certainty, f.Assumes},
	}
}

func level(f Finding) string {
	switch {
	case f.Certainty != analyzer.Likely:
		return "note"
	case f.isFault():
		return "error"
	}
	return "warning"
}

// braces keeps source such as T{0} from being a placeholder (section 3.11.5).
var braces = strings.NewReplacer("{", "{{", "}", "}}")

// plain also keeps a viewer from reading a link into source such as locks[i](x).
func plain(text string) message {
	return message{Text: braces.Replace(strings.ReplaceAll(text, "](", `\](`))}
}

func codeFlows(f Finding) []codeFlow {
	var threads []threadFlow
	for side, title := range f.Sides {
		thread := threadFlow{Message: plain(title)}
		for _, step := range f.chain(side) {
			thread.Locations = append(thread.Locations, threadFlowLocation{location{lineAt(step.Place), plain(step.Message)}})
		}
		if thread.Locations != nil {
			threads = append(threads, thread)
		}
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
