package values

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// collection gathers what is put into the slice or map v.
func (f *Func) collection(v ssa.Value) summary.Value {
	if !refers(v.Type()) {
		return f.opaque(v)
	}
	var items []summary.Value
	parts := []ssa.Value{v}
	for i := 0; i < len(parts); i++ {
		if f.pkg.Program.Exceeds(bound.Choices, i) {
			return f.opaque(v)
		}
		sources, built := sourcesOf(parts[i])
		if !built {
			items = append(items, f.Value(parts[i]).Elements()...)
			continue
		}
		items = append(items, f.putInto(parts[i])...)
		for _, source := range sources {
			if !slices.Contains(parts, source) {
				parts = append(parts, source)
			}
		}
	}
	return summary.Collect(f.Local(v), items)
}

// sourcesOf returns the collections from which v is built, if it is built here.
func sourcesOf(v ssa.Value) (sources []ssa.Value, built bool) {
	switch v := v.(type) {
	case *ssa.MakeSlice, *ssa.MakeMap:
		return nil, true
	case *ssa.Phi:
		return v.Edges, true
	case *ssa.Slice:
		return []ssa.Value{v.X}, true
	case *ssa.Call:
		return v.Call.Args, isBuiltin(&v.Call, "append")
	}
	return nil, false
}

// putInto returns the values that are assigned to elements of v.
func (f *Func) putInto(v ssa.Value) (items []summary.Value) {
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ssa.IndexAddr:
			for _, store := range storesTo(use) {
				items = append(items, f.Value(store.Val))
			}
		case *ssa.MapUpdate:
			if use.Map == v {
				items = append(items, f.Value(entry(use)))
			}
		case *ssa.Call:
			if isBuiltin(&use.Call, "copy") && use.Call.Args[0] == v {
				items = append(items, f.Value(use.Call.Args[1]).Elements()...)
			}
		}
	}
	return items
}

// entry returns what a map is kept for: its values, or the keys of a set.
func entry(update *ssa.MapUpdate) ssa.Value {
	s, isStruct := update.Value.Type().Underlying().(*types.Struct)
	if isStruct && s.NumFields() == 0 || !refers(update.Value.Type()) {
		return update.Key
	}
	return update.Value
}
