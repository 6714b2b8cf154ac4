package stacks

// This file answers questions about single lines, as a tracker's stacks have them.

import (
	"iter"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// sitesAt iterates over the calls and channel operations on a line.
func (f *File) sitesAt(line int) iter.Seq[*record.Site] {
	return func(yield func(*record.Site) bool) {
		for _, span := range f.record.Outlines.Files.Get(f.Path) {
			if line < span.First || line > span.Last {
				continue
			}
			for _, site := range f.record.Funcs.Get(span.Func).Sites {
				if site.At.Position.Line == line && !yield(site) {
					return
				}
			}
		}
	}
}

// Locked returns the class of the lock that a frame takes, if it can be only one, and
// whether the program has a goroutine release such a lock that another has taken.
func (p *Program) Locked(at graph.Frame) (name string, handedOff bool) {
	f := p.File(at.Func, at.File)
	if f == nil || len(p.Taken(f, at.Line)) != 1 {
		return "", false
	}
	taken := p.Taken(f, at.Line)[0]
	return taken.String(), slices.ContainsFunc(append([]*record.Record{f.record}, p.own...), func(r *record.Record) bool {
		use, _ := r.Top().Use(ident.Class{Pkg: taken.Package, Name: taken.Name})
		return use.HandedOff || use.Allowed
	})
}

// Shown returns a stack with each file that is in the source named as reports name it.
func (p *Program) Shown(stack graph.Stack) graph.Stack {
	stack = slices.Clone(stack)
	for i, at := range stack {
		if f := p.File(at.Func, at.File); f != nil {
			stack[i].File = p.display(f.Path)
		}
	}
	return stack
}

// Ignore returns the place of a //lockgraph:ignore that silences one of the checks at a frame.
func (p *Program) Ignore(at graph.Frame, checks ...analyzer.Check) (directive graph.Frame, found bool) {
	f := p.File(at.Func, at.File)
	if f == nil {
		return directive, false
	}
	for _, ignore := range f.record.Directives.Get().Ignores {
		for site := range f.sitesAt(at.Line) {
			if slices.ContainsFunc(checks, func(c analyzer.Check) bool { return ignore.Covers(string(c), site.At) }) {
				return p.frame("", ignore.At.Position.Filename, ignore.At.Position.Line), true
			}
		}
	}
	return directive, false
}
