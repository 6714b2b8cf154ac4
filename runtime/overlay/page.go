package overlay

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/internal/settings"
)

// AnnounceVariable names a file to which binaries add the address of their page, a line
// each, instead of printing it. They then take any free port if theirs is in use.
const AnnounceVariable = settings.AnnounceVariable

const servePath = hostPath + "/serve"

// rootPackage is what a main package imports.
func (c Config) rootPackage() string {
	if c.Page {
		return servePath
	}
	return hostPath
}

// isForPage reports whether only the debug endpoint needs an added file.
func isForPage(name string, _ []byte) bool {
	prefixes := []string{servePath, hostPath + "/diagram", hostPath + "/internal/page", "testing/internal/testdeps/lockgraph_page.go"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// patchSystemGoroutines hides those that serve the endpoint.
func patchSystemGoroutines(p *patch) {
	if f := p.function("", "isSystemGoroutine"); f != nil {
		p.insert(f.Body.Lbrace+1, " if "+f.Type.Params.List[0].Names[0].Name+".lockgraphTest == &lockgraphUnseen { return true };")
	}
}
