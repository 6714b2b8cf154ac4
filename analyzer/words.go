package analyzer

import (
	"fmt"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// place spells a position shortly, and the same under every driver.
func place(p token.Position) string { return fmt.Sprintf("%s:%d", filepath.Base(p.Filename), p.Line) }

// steps spells a chain of calls.
func steps(t *summary.Trace) string {
	var parts []string
	for ; t != nil; t = t.Next {
		if parts = append(parts, t.Site.Text+" at "+place(t.Site.Position)); t.Skipped > 0 {
			parts = append(parts, fmt.Sprintf("%d more", t.Skipped))
		}
	}
	return strings.Join(parts, " -> ")
}

// nounIn names a class as the package pkg would, with the mode if that is shared.
func nounIn(class ident.Class, mode summary.Mode, pkg string) string {
	if mode == summary.Read {
		return class.In(pkg) + " for reading"
	}
	return class.In(pkg)
}

// lockName is the class, or for a bare mutex the parameter that it came to site as.
func lockName(class ident.Class, site *flow.Site, path ident.Path, pkg string) string {
	if class.IsZero() && site != nil {
		if root := rootOf(site.Func, path); root.Name != "" {
			return path.Spell(root.Name)
		}
	}
	return class.In(pkg)
}
