package build

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// resolve returns the classes that a name in a declaration can mean. A lock of
// the package itself comes first, then one of a direct import, then any other.
func (d *declarer) resolve(name directive.Name) []ident.Class {
	if name.Path != "" {
		return d.lookup(name.Parts, func(path string) bool { return path == name.Path })
	}
	if own := d.lookup(name.Parts, func(path string) bool { return path == d.record.Path }); len(own) > 0 {
		return own
	}
	if direct := d.lookup(name.Parts[1:], func(path string) bool { return d.importedAs(path, name.Parts[0]) }); len(direct) > 0 {
		return direct
	}
	return d.lookup(name.Parts[1:], func(path string) bool { return ident.PackageName(path) == name.Parts[0] })
}

func (d *declarer) importedAs(path, name string) bool {
	for _, file := range d.Files {
		for _, spec := range file.Imports {
			if n := d.Info.PkgNameOf(spec); n != nil && n.Name() == name && n.Imported().Path() == path {
				return true
			}
		}
	}
	return false
}

func (d *declarer) lookup(parts []string, in func(path string) bool) (classes []ident.Class) {
	name := strings.Join(parts, ".")
	for _, u := range d.prog.View {
		for class, use := range u.Classes {
			if spells(name, class, use) && in(class.Pkg) {
				classes = append(classes, class)
			}
		}
	}
	// A lock that is declared inside a function may be known only by its use.
	for _, l := range d.layers {
		for _, p := range l.observed.Nestings {
			classes = append(classes, slices.DeleteFunc([]ident.Class{p.Held.Class, p.Taken.Class}, func(c ident.Class) bool { return c.Name != name || c.IsZero() || !in(c.Pkg) })...)
		}
	}
	slices.SortFunc(classes, ident.Class.Compare)
	return slices.Compact(classes)
}

func spells(name string, class ident.Class, use record.Use) bool {
	return class.Name == name || use.Embedded && class.Name[:max(0, strings.LastIndexByte(class.Name, '.'))] == name && name != ""
}

// hint offers the lock whose name is nearest to one that names none.
func (d *declarer) hint(name directive.Name) string {
	const nearby = 2
	text, best, edits := strings.ToLower(strings.Join(name.Parts, ".")), ident.Class{}, nearby+1
	for _, u := range d.prog.View {
		for _, class := range slices.SortedFunc(maps.Keys(u.Classes), ident.Class.Compare) {
			if n := min(distance(text, strings.ToLower(class.Name)), distance(text, strings.ToLower(class.String()))); n < edits && n < len(text) && !u.Record.Std {
				best, edits = class, n
			}
		}
	}
	if best.IsZero() {
		return ""
	}
	return "; the nearest is " + d.prog.Declarable(best, d.record.Path)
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
