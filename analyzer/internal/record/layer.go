package record

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// A LayerID names the own files of a package, or its test files.
type LayerID struct {
	Path string
	Test bool
}

// LayerOf returns the layer in which a site stands.
func LayerOf(site *summary.Site) LayerID { return LayerID{site.Pkg, site.InTest()} }

// A Layer is some facts, and those that their analysis could see.
type Layer struct {
	LayerID
	*Facts
	Record *Record

	// Below holds what it builds on directly: its imports and, for tests, the
	// package's own files.
	Below []Basis

	// View holds every layer that it sees, each after those that that one sees,
	// and itself last. Of the standard library it sees only what it imports.
	View []*Layer

	sees    map[LayerID]bool
	outside *Layer // as importers see it
}

// A Basis is a layer that another builds on.
type Basis struct {
	*Layer
	Import *summary.Site // nil if no import leads to it
}

// Own returns the layer of the package's own files.
func (r *Record) Own() *Layer { return r.layer(0, r.Code, nil) }

// Top returns the layer of the package's tests, or its own if it has none.
func (r *Record) Top() *Layer {
	if r.Tests.Get() == nil {
		return r.Own()
	}
	return r.layer(1, r.Tests, r.Own())
}

// Layers returns the one or two layers of the package.
func (r *Record) Layers() []*Layer { return slices.Compact([]*Layer{r.Own(), r.Top()}) }

func (r *Record) layer(index int, facts wire.Lazy[*Facts], own *Layer) *Layer {
	slot := &r.layers[index]
	slot.once.Do(func() {
		var below []Basis
		if own != nil {
			below = append(below, Basis{Layer: own})
		}
		for _, i := range r.Imports {
			switch imported := r.imports[i.Path]; {
			case imported == nil:
			case own != nil:
				below = append(below, Basis{imported.Top().outside, i.At})
			case !i.At.InTest():
				below = append(below, Basis{imported.Own().outside, i.At})
			}
		}
		slot.Layer = NewLayer(r, own != nil, facts.Get(), below)
	})
	return slot.Layer
}

// NewLayer returns a layer of r on top of others.
func NewLayer(r *Record, test bool, facts *Facts, below []Basis) *Layer {
	l := &Layer{LayerID: LayerID{r.Path, test}, Facts: facts, Record: r, Below: below, sees: map[LayerID]bool{}}
	for _, b := range below {
		for _, seen := range b.View {
			if !l.sees[seen.LayerID] && (!seen.Record.Std || seen.Path == b.Path) {
				l.sees[seen.LayerID], l.View = true, append(l.View, seen)
			}
		}
	}
	slices.SortFunc(l.View, (*Layer).compare)
	l.sees[l.LayerID], l.View, l.outside = true, append(l.View, l), l
	if r.Std {
		l.outside = &Layer{LayerID: l.LayerID, Facts: facts.forImporters(true), Record: r, sees: map[LayerID]bool{l.LayerID: true}}
		l.outside.View = []*Layer{l.outside}
	}
	return l
}

// compare puts a layer after those that it sees.
func (l *Layer) compare(m *Layer) int {
	height := func(l *Layer) int {
		if l.Test {
			return math.MaxInt
		}
		return l.Record.Height
	}
	return cmp.Or(cmp.Compare(height(l), height(m)), cmp.Compare(l.Path, m.Path))
}

// seesAll reports whether the view of l has all the layers.
func (l *Layer) seesAll(layers ...LayerID) bool {
	return !slices.ContainsFunc(layers, func(id LayerID) bool { return !l.sees[id] })
}

// SeenBelow reports whether one basis of l sees all the layers. What they do
// together has then been looked at already.
func (l *Layer) SeenBelow(layers ...LayerID) bool {
	return slices.ContainsFunc(l.Below, func(b Basis) bool { return b.seesAll(layers...) })
}

// ImportOf returns the first import of l's files through which it sees a
// package, or nil.
func (l *Layer) ImportOf(path string) *summary.Site {
	for _, b := range l.Below {
		if b.Import != nil && b.seesAll(LayerID{Path: path}) {
			return b.Import
		}
	}
	return nil
}

// Use returns what all that l sees does with a class of locks.
func (l *Layer) Use(c ident.Class) (use Use, known bool) {
	for _, seen := range l.View {
		if one, ok := seen.Classes[c]; ok {
			use, known = use.With(one), true
		}
	}
	return use, known
}

// Shareable returns what l sees that another program can have too: no test, and
// no command.
func (l *Layer) Shareable() *Layer {
	view := slices.DeleteFunc(slices.Clone(l.outside.View), func(m *Layer) bool { return m.Test || m.Record.Name == "main" })
	return &Layer{LayerID: l.LayerID, Record: l.Record, View: view, sees: l.outside.sees}
}

// PlaceIn returns the first step of the chains that stands in the layer and can bear a finding, or nil.
func (id LayerID) PlaceIn(chains ...*summary.Trace) *summary.Site {
	for _, t := range chains {
		if site := t.Find(func(s *summary.Site) bool { return s.File != "" && LayerOf(s) == id }); site != nil {
			return site
		}
	}
	return nil
}
