// Package record holds all that later steps need to know of one package. Once a
// record is built, nothing reads syntax or SSA; no flag and no verdict goes into
// it, so it can be cached.
//
// For the package
//
//	func (b *Bank) Close() { b.mu.Lock(); defer b.mu.Unlock(); b.log.Flush() }
//	func (l *Log) Flush()  { l.mu.Lock(); l.mu.Unlock() }
//
// the record has three kinds of thing:
//
//   - for each function a [Func]: its summary ("Close takes b.mu, and then
//     b.log.mu") and its graph of sites ("Flush is called holding b.mu");
//   - what importers need: the summaries again, types, stored callbacks, and the
//     [Edge] from Bank.mu to Log.mu;
//   - what the checks judge, the [Observed]: here one [Pair] of nested locks.
//
// A package has two layers. Its own files are analyzed as if there were no tests,
// and its test files on top, like an importer. So no test can take a finding
// away from the code that it tests.
package record

import (
	"sync"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// A Record is what is known of one package. It is immutable once built, and
// safe for concurrent use.
type Record struct {
	Path, Name string
	Module     string // its path, or "" outside a module
	Std        bool   // of the standard library, whose own locks do not concern importers
	Imports    []Import
	Height     int    // of the longest chain of imports below its own files
	Failure    string // why the analysis broke off, if it did

	Summaries wire.Table[summary.FuncID, *summary.Summary] // as importers see them
	Flows     wire.Table[summary.FuncID, *summary.Flow]
	Types     wire.Table[ident.TypeID, *Type]
	Fields    wire.Table[ident.Class, Traits]

	Code, Tests wire.Lazy[*Facts] // of each layer; Tests is nil without test files

	// Importers do not need the rest.
	Funcs      wire.Table[summary.FuncID, *Func]
	Directives wire.Lazy[Directives]
	Gaps       wire.Lazy[[]Gap]
	Outlines   outline.Package

	encoded []byte
	bodies  *Record // see [Record.Bodies]
	imports map[string]*Record
	layers  [2]struct {
		once sync.Once
		*Layer
	}
}

// An Import is a package that is imported directly.
type Import struct {
	Path string
	At   *summary.Site // the first import of it, outside the tests if there is one
}

// A Gap is a function that was not fully followed.
type Gap struct {
	At     *summary.Site
	Bounds bound.Set
}

// Directives are the //lockgraph: comments that are no declarations.
type Directives struct {
	Ignores  []Ignore
	Problems []Problem
}

// An Ignore silences one check from one offset of its file up to another.
type Ignore struct {
	At       *summary.Site
	Check    string
	From, To int
}

// Covers reports whether the ignore silences a finding of check at site.
func (i Ignore) Covers(check string, site *summary.Site) bool {
	return check == i.Check && site.File == i.At.File && i.From <= site.Position.Offset && site.Position.Offset < i.To
}

// A Problem is a directive that has no effect.
type Problem struct {
	At      *summary.Site
	Message string
}

var codec = wire.New[Record](wire.Interned(ident.Path.Parts, ident.PathParts.Path), wire.Interned(ident.Step.Parts, ident.StepParts.Step))

// Encode returns the record without those of its imports.
func (r *Record) Encode() []byte {
	if r.encoded != nil {
		return r.encoded
	}
	return codec.Encode(r)
}

// Decode is the inverse of [Record.Encode]. It keeps data, and decodes most of it
// on demand. The record finds its imports among the given ones.
func Decode(data []byte, imports []*Record) (*Record, error) {
	r, err := codec.Decode(data)
	if err != nil {
		return nil, err
	}
	r.encoded = data
	r.Link(imports)
	return r, nil
}

// Link lets a new record find its imports among the candidates.
func (r *Record) Link(candidates []*Record) {
	r.imports = make(map[string]*Record, len(r.Imports))
	for _, i := range r.Imports {
		r.imports[i.Path] = nil
	}
	for _, c := range candidates {
		if _, imported := r.imports[c.Path]; imported {
			r.imports[c.Path] = c
		}
	}
}

// ForImporters returns the part of r that the analysis of other packages reads.
func (r *Record) ForImporters() *Record {
	project := func(layer wire.Lazy[*Facts]) wire.Lazy[*Facts] { return wire.Of(layer.Get().forImporters(r.Std)) }
	return &Record{
		Path: r.Path, Name: r.Name, Module: r.Module, Std: r.Std, Imports: r.Imports, Height: r.Height,
		Summaries: r.Summaries, Flows: r.Flows, Types: r.Types, Fields: r.Fields,
		Code: project(r.Code), Tests: project(r.Tests), imports: r.imports, bodies: r.Bodies(),
	}
}

// maxLent is the most functions that a package may have, for importers to follow its waits.
const maxLent = 1000

// Bodies returns a record with the functions and outlines of r alone, in which a direct
// importer follows waits; or nil if there are none, or too many.
func (r *Record) Bodies() *Record {
	if r.Std || r.Outlines.Waiting == 0 || r.Outlines.Size > maxLent {
		return r.bodies
	}
	o := outline.Package{Size: r.Outlines.Size, Waiting: r.Outlines.Waiting, Funcs: r.Outlines.Funcs, Embeds: r.Outlines.Embeds}
	return &Record{Path: r.Path, Name: r.Name, Module: r.Module, Funcs: r.Funcs, Outlines: o}
}

// SetBodies gives a record that has just been decoded what [Record.Bodies] returned for its original.
func (r *Record) SetBodies(bodies *Record) { r.bodies = bodies }

// Imported returns the records that r has found of its direct imports.
func (r *Record) Imported() (found []*Record) {
	for _, i := range r.Imports {
		if r.imports[i.Path] != nil {
			found = append(found, r.imports[i.Path])
		}
	}
	return found
}

// Postorder returns the roots and all that they import, each after its imports.
func Postorder(roots []*Record) (all []*Record) {
	seen := map[*Record]bool{}
	var visit func([]*Record)
	visit = func(records []*Record) {
		for _, r := range records {
			if !seen[r] {
				seen[r] = true
				visit(r.Imported())
				all = append(all, r)
			}
		}
	}
	visit(roots)
	return all
}
