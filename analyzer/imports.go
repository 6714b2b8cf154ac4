package analyzer

import (
	"fmt"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A view is the units that one package sees, by import path.
type view map[string]*summary.Parcel

// An imported package is one that is imported directly.
type imported struct {
	spec *summary.Site
	sees view
}

type importSet []imported

func importedUnits(pass *analysis.Pass) (set importSet) {
	seen := map[string]bool{}
	for _, file := range pass.Files {
		for _, spec := range file.Imports {
			var fact summary.Fact
			if name := pass.TypesInfo.PkgNameOf(spec); name != nil && !seen[name.Imported().Path()] && pass.ImportPackageFact(name.Imported(), &fact) {
				seen[name.Imported().Path()] = true
				set = append(set, imported{summary.NewSite(pass.Fset, spec.Pos(), pass.Pkg.Path(), "", "import"), viewOf(&fact)})
			}
		}
	}
	return set
}

func viewOf(fact *summary.Fact) view {
	v := make(view, len(fact.Parcels))
	for _, p := range fact.Parcels {
		v[p.Path()] = p
	}
	return v
}

func (s importSet) all() view {
	all := view{}
	for _, i := range s {
		maps.Copy(all, i.sees)
	}
	return all
}

// together reports whether one import sees both packages.
func (s importSet) together(a, b string) bool {
	return slices.ContainsFunc(s, func(i imported) bool { return i.sees[a] != nil && i.sees[b] != nil })
}

// leadingTo returns the first import through which the package is reached.
func (s importSet) leadingTo(path string) *summary.Site {
	if at := slices.IndexFunc(s, func(i imported) bool { return i.sees[path] != nil }); at >= 0 {
		return s[at].spec
	}
	return nil
}

func (v view) sorted() (parcels []*summary.Parcel) {
	for _, path := range slices.Sorted(maps.Keys(v)) {
		parcels = append(parcels, v[path])
	}
	return parcels
}

func (c *check) openImports() (units []*summary.Unit) {
	for _, parcel := range c.imports.all().sorted() {
		if u, err := parcel.Open(); err != nil {
			c.giveUp(token.NoPos, "", fmt.Sprintf("what is known of %s cannot be read: %v", parcel.Path(), err))
		} else {
			units = append(units, u)
		}
	}
	return units
}

// fact is what importers learn: the unit and those below it. Of the standard
// library a package sees only what it imports itself.
func (s importSet) fact(unit *summary.Unit) *summary.Fact {
	if unit.Std {
		return &summary.Fact{Parcels: []*summary.Parcel{summary.Wrap(unit.Callbacks())}}
	}
	parcels := slices.DeleteFunc(s.all().sorted(), func(p *summary.Parcel) bool {
		u, err := p.Open()
		return err != nil || u.Std
	})
	return &summary.Fact{Parcels: append(parcels, summary.Wrap(unit))}
}

// standard reports whether the package lies in the source tree of Go itself.
func standard(pass *analysis.Pass) bool {
	if pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std" {
		return false
	}
	dir := filepath.FromSlash("/" + strings.TrimSuffix(pass.Pkg.Path(), "_test"))
	for _, file := range pass.Files {
		if root, ok := strings.CutSuffix(filepath.Dir(pass.Fset.Position(file.Package).Filename), dir); ok {
			_, err := os.Stat(filepath.Join(root, "sync", "mutex.go"))
			return err == nil
		}
	}
	return false
}
