// Package checkdoc holds the explanation of each check: the one source of
// "lockgraph help CHECK", of the rules in SARIF output, and of docs/checks.md.
package checkdoc

import (
	"embed"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// A page is Markdown that also reads well as it is: a summary line, an empty
// line, and the text. Its two indented examples are run by a test.
//
//go:embed pages/*.md
var pages embed.FS

// Topics returns the explanation of each check, in the analyzer's order.
func Topics() []cli.Topic {
	var topics []cli.Topic
	for _, check := range analyzer.Checks() {
		page, err := pages.ReadFile("pages/" + string(check) + ".md")
		if err != nil {
			panic("checkdoc: " + err.Error())
		}
		summary, text, _ := strings.Cut(string(page), "\n")
		topics = append(topics, cli.Topic{Name: string(check), Summary: strings.TrimSpace(summary), Text: strings.TrimSpace(text)})
	}
	return topics
}
