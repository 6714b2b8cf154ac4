package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
	"sync"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/refresh.js
	refreshJS string
	// morphJS is github.com/bigskysoftware/idiomorph as it was published. Its licence lies beside it.
	//
	//go:embed assets/idiomorph-0.8.0.min.js
	morphJS string
)

// Nothing here is worked out at start-up: most programs that link the page never serve it.

func script() string { return morphJS + "\n" + refreshJS }

// contentPolicy lets the page use its own style, script and picture, and
// nothing else: a second line of defence behind escaping.
var contentPolicy = sync.OnceValue(func() string {
	return "default-src 'none'; img-src 'self' data:; connect-src 'self'; form-action 'self'; frame-ancestors 'self'; " +
		"style-src " + sourceHash(pageCSS) + "; script-src " + sourceHash(script())
})

// sourceHash hashes text as a browser sees it, with its line ends normalized.
func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"css":       func() template.CSS { return template.CSS(pageCSS) },
		"script":    func() template.JS { return template.JS(script()) },
		"text":      graph.Printable,
		"count":     graph.Count,
		"tone":      toneOf,
		"duration":  duration,
		"plural":    plural,
		"thousands": thousands,
	}).Parse(joinLines(pageHTML)))
})

// joinLines leaves no blank text between elements. To match such text, a refresh would
// move the elements around it, and they would lose their selection and scroll position.
func joinLines(text string) string {
	var joined strings.Builder
	for line := range strings.Lines(text) {
		joined.WriteString(strings.TrimSpace(line))
	}
	return joined.String()
}
