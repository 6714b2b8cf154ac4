package analyzer

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// resolve returns the classes that a name in a declaration can mean. A lock of
// the package itself comes first, then one of a direct import, then any other.
func (c *check) resolve(name directive.Name) []ident.Class {
	if name.Path != "" {
		return c.lookup(name.Parts, func(path string) bool { return path == name.Path })
	}
	if own := c.lookup(name.Parts, func(path string) bool { return path == c.path }); len(own) > 0 {
		return own
	}
	if direct := c.lookup(name.Parts[1:], func(path string) bool { return c.importedAs(path, name.Parts[0]) }); len(direct) > 0 {
		return direct
	}
	return c.lookup(name.Parts[1:], func(path string) bool { return ident.PackageName(path) == name.Parts[0] })
}

func (c *check) importedAs(path, name string) bool {
	for _, file := range c.pass.Files {
		for _, spec := range file.Imports {
			if n := c.pass.TypesInfo.PkgNameOf(spec); n != nil && n.Name() == name && n.Imported().Path() == path {
				return true
			}
		}
	}
	return false
}

func (c *check) lookup(parts []string, in func(path string) bool) (classes []ident.Class) {
	name := strings.Join(parts, ".")
	for _, u := range c.world.Units {
		for class, use := range u.Classes {
			if spells(name, class, use) && in(class.Pkg) {
				classes = append(classes, class)
			}
		}
	}
	slices.SortFunc(classes, ident.Class.Compare)
	return slices.Compact(classes)
}

func spells(name string, class ident.Class, use summary.Use) bool {
	return class.Name == name || use.Embedded && class.Name[:max(0, strings.LastIndexByte(class.Name, '.'))] == name && name != ""
}

// hint offers the lock whose name is nearest to one that names none.
func (c *check) hint(name directive.Name) string {
	const maxSlips = 2
	text, best, slips := strings.ToLower(strings.Join(name.Parts, ".")), ident.Class{}, maxSlips+1
	for _, u := range c.world.Units {
		for _, class := range slices.SortedFunc(maps.Keys(u.Classes), ident.Class.Compare) {
			if d := min(distance(text, strings.ToLower(class.Name)), distance(text, strings.ToLower(class.String()))); d < slips && d < len(text) && !u.Std {
				best, slips = class, d
			}
		}
	}
	if best.IsZero() {
		return ""
	}
	return "; the nearest is " + c.declarable(best)
}

// distance counts the bytes to add, drop or change to make a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// declarable spells a class as a declaration in this package must.
func (c *check) declarable(class ident.Class) string { return declarable(class, c.path, c.world.Units) }

// declarable is the shortest name for class in pkg that no other package shares.
func declarable(class ident.Class, pkg string, units []*summary.Unit) string {
	short := ident.PackageName(class.Pkg)
	clash := slices.ContainsFunc(units, func(u *summary.Unit) bool { return u.Path != class.Pkg && ident.PackageName(u.Path) == short })
	if class.Pkg == pkg || !clash && !strings.ContainsAny(short, "-.") {
		return class.In(pkg)
	}
	return fullName(class)
}

func fullName(class ident.Class) string {
	return directive.Name{Path: class.Pkg, Parts: strings.Split(class.Name, ".")}.String()
}
