package record

import (
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// Declarable spells a class as a declaration in pkg must: by the shortest name
// that no other package in sight shares.
func (l *Layer) Declarable(class ident.Class, pkg string) string {
	short := ident.PackageName(class.Pkg)
	clash := slices.ContainsFunc(l.View, func(m *Layer) bool {
		_, shadowed := m.Classes[ident.Class{Pkg: pkg, Name: class.String()}]
		return shadowed || m.Path != class.Pkg && ident.PackageName(m.Path) == short
	})
	if class.Pkg == pkg || !clash && token.IsIdentifier(short) {
		return class.In(pkg)
	}
	return FullName(class)
}

// FullName spells a class by the import path of its package.
func FullName(class ident.Class) string {
	return directive.Name{Path: class.Pkg, Parts: strings.Split(class.Name, ".")}.String()
}
