package build

import (
	"go/token"
	"os"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/fix"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// addFixes gives each nesting that can safely be rewritten to InOrder its fix.
func (b *builder) addFixes() {
	var pairs []*record.Pair
	for _, l := range b.layers {
		for i := range l.observed.Nestings {
			pairs = append(pairs, &l.observed.Nestings[i])
		}
	}
	if b.Std || !slices.ContainsFunc(pairs, func(p *record.Pair) bool { return p.Direct }) {
		return
	}
	files := b.filesByName()
	pass := &analysis.Pass{Fset: b.Fset, Files: b.Files, Pkg: b.Pkg, TypesInfo: b.Info, IgnoredFiles: b.IgnoredFiles, ReadFile: os.ReadFile}
	fixes := fix.InOrder(pass, b.nestings(files, pairs), b.openHolds(files))
	for _, p := range pairs {
		if suggested, ok := fixes[files.pos(p.Taken.Trace.Site)]; ok {
			p.Fix = b.recorded(suggested)
		}
	}
}

type fileSet map[string]*token.File

func (b *builder) filesByName() fileSet {
	files := fileSet{}
	for _, f := range b.Files {
		file := b.Fset.File(f.Package)
		files[file.Name()] = file
	}
	return files
}

// pos returns the position of a site, if it is in the package.
func (files fileSet) pos(site *summary.Site) token.Pos {
	if file := files[site.File]; file != nil {
		return file.Pos(site.Position.Offset)
	}
	return token.NoPos
}

func (files fileSet) hold(class ident.Class, t *summary.Trace) fix.Hold[ident.Class] {
	return fix.Hold[ident.Class]{Class: class, Pos: files.pos(t.Site)}
}

// nestings returns the pairs, and every edge in sight that is not among them.
func (b *builder) nestings(files fileSet, pairs []*record.Pair) (nestings []fix.Nesting[ident.Class]) {
	nested := map[[2]token.Position]bool{}
	for _, p := range pairs {
		nested[[2]token.Position{p.Held.Trace.Site.Position, p.Taken.Trace.Site.Position}] = true
		nestings = append(nestings, fix.Nesting[ident.Class]{Outer: files.hold(p.Held.Class, p.Held.Trace), Inner: files.hold(p.Taken.Class, p.Taken.Trace)})
	}
	for _, l := range b.prog.View {
		for _, e := range l.Edges.Get() {
			if !nested[[2]token.Position{e.From.Trace.Site.Position, e.To.Trace.Site.Position}] && (!e.Implied || l.Record == b.record) {
				nestings = append(nestings, fix.Nesting[ident.Class]{Outer: files.hold(e.From.Class, e.From.Trace), Inner: files.hold(e.To.Class, e.To.Trace), Ordered: e.Ordered})
			}
		}
	}
	return nestings
}

// openHolds returns the holds under which unseen code can run: they span an
// unknown call, or outlast their function.
func (b *builder) openHolds(files fileSet) (open []fix.Hold[ident.Class]) {
	var holds []summary.Hold
	for _, l := range b.layers {
		holds = append(holds, l.Open...)
	}
	for _, f := range b.funcs {
		for _, o := range f.Summary.Outcomes {
			holds = append(holds, o.Holds...)
		}
	}
	for _, h := range holds {
		open = append(open, files.hold(b.prog.Class(h.Path), h.Trace))
	}
	return open
}

func (b *builder) recorded(suggested analysis.SuggestedFix) *record.Fix {
	out := &record.Fix{Message: suggested.Message}
	for _, e := range suggested.TextEdits {
		file := b.Fset.File(e.Pos)
		out.Edits = append(out.Edits, record.Edit{File: file.Name(), Start: file.Offset(e.Pos), End: file.Offset(max(e.Pos, e.End)), Text: string(e.NewText)})
	}
	return out
}
