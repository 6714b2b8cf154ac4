// Package program joins the records that one layer of a package sees, and answers
// the questions that cross their borders: what a call reaches, what a field is
// given, and which lock a path names.
//
// Its main job is to apply a summary at a call. Given
//
//	func (c *Cache) Each(visit func()) // takes c.mu; calls visit, holding c.mu
//	s.cache.Each(s.flush)
//
// [Program.Resolve] finds Each. A [Substitution] puts s.cache for c, so the lock
// becomes s.cache.mu, and s.flush for visit. An [Expansion] then resolves that
// call in turn, and yields the effects of flush with s.cache.mu held.
package program

import (
	"go/token"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Library describes functions whose source is not analyzed.
type Library interface {
	// Summary returns nil for a function that it does not know. It may
	// spread a variadic argument, and so returns the arguments to use.
	Summary(id summary.FuncID, args []summary.Value) (*summary.Summary, []summary.Value)
	Flow(id summary.FuncID) *summary.Flow

	// Locker describes the method of an interface whose value is unknown,
	// if it is one of a lock's.
	Locker(method string) *summary.Summary
}

// A Program is a layer with all that it sees. It is for one goroutine at a time.
type Program struct {
	*record.Layer

	// Local, if set, gives the summaries of the layer's package while they are
	// being made.
	Local func(summary.FuncID) *summary.Summary

	library    Library
	limits     bound.Limits
	notes      *record.Notes // of the function at hand
	byPath     map[string]*record.Record
	bindings   map[ident.Class][]record.Binding
	classes    map[ident.Path]ident.Class
	aliases    map[ident.Path]summary.Value
	selections map[selection]summary.Value
}

// New returns the program that a layer sees.
func New(layer *record.Layer, library Library, limits bound.Limits) *Program {
	p := &Program{library: library, limits: limits, notes: new(record.Notes), classes: map[ident.Path]ident.Class{}}
	p.Enter(layer)
	return p
}

// Enter makes p the program of a layer: one on top of its last, or the same one
// with further bindings.
func (p *Program) Enter(layer *record.Layer) {
	p.Layer, p.byPath, p.selections = layer, map[string]*record.Record{}, map[selection]summary.Value{}
	p.bindings, p.aliases = map[ident.Class][]record.Binding{}, map[ident.Path]summary.Value{}
	for _, l := range layer.View {
		p.byPath[l.Path] = l.Record
		for _, b := range l.Bindings {
			p.bindings[b.Slot] = append(p.bindings[b.Slot], b)
		}
	}
}

// Note sends the assumptions that are used and the bounds that are met to notes,
// until the returned func is called.
func (p *Program) Note(notes *record.Notes) (stop func()) {
	outer := p.notes
	p.notes = notes
	return func() { p.notes = outer }
}

// Assume notes the use of some assumptions, and returns them.
func (p *Program) Assume(set assume.Set) assume.Set {
	p.notes.Assumes |= set
	return set
}

// Assuming notes the use of an assumption if it applies, and reports whether it does.
func (p *Program) Assuming(set assume.Set, applies bool) bool {
	if applies {
		p.Assume(set)
	}
	return applies
}

// Limit returns the value of a bound.
func (p *Program) Limit(b bound.Bound) int { return p.limits[b] }

// Exceeds reports whether n is past a bound, and notes it if so.
func (p *Program) Exceeds(b bound.Bound, n int) bool {
	if n <= p.limits[b] {
		return false
	}
	p.notes.Bounds = p.notes.Bounds.With(b)
	return true
}

// Stored returns the values that the slot is known to be given.
func (p *Program) Stored(slot ident.Class) []record.Binding { return p.bindings[slot] }

// open returns the record of a package whose fields may be looked into, or nil.
// Those of the standard library may not: one log.Logger says nothing about another.
func (p *Program) open(path string) *record.Record {
	if r := p.byPath[path]; r != nil && (!r.Std || r == p.Record) {
		return r
	}
	return nil
}

// Tracks reports whether bindings to the slot are recorded.
func (p *Program) Tracks(slot ident.Class) bool { return !slot.IsZero() && p.open(slot.Pkg) != nil }

// Foreign reports whether the class is private to a module other than the one
// under analysis.
func (p *Program) Foreign(c ident.Class) bool {
	r := p.byPath[c.Pkg]
	return r != nil && r.Module != p.Record.Module && !r.Code.Get().Classes[c].Reachable
}

// Settable reports whether an importer can put a func or interface in the slot.
func (p *Program) Settable(slot ident.Class) bool {
	return p.Tracks(slot) && (token.IsExported(slot.Name[strings.LastIndex(slot.Name, ".")+1:]) || p.Traits(slot).Open)
}

// Bindable reports whether a call through the slot can ever be resolved.
func (p *Program) Bindable(slot ident.Class) bool {
	return len(p.bindings[slot]) > 0 || p.Settable(slot)
}

func (p *Program) summary(id summary.FuncID, args []summary.Value) (*summary.Summary, []summary.Value) {
	if s, spread := p.library.Summary(id, args); s != nil {
		return s, spread
	}
	switch r := p.byPath[id.Type.Pkg]; {
	case r == nil:
		return nil, nil
	case p.Local != nil && r == p.Record:
		return p.Local(id), args
	default:
		return r.Summaries.Get(id), args
	}
}

// Flow returns what is known of where a function's parameters end up, or nil.
func (p *Program) Flow(id summary.FuncID) *summary.Flow {
	if f := p.library.Flow(id); f != nil {
		return f
	}
	if r := p.byPath[id.Type.Pkg]; r != nil {
		return r.Flows.Get(id)
	}
	return nil
}

// Type returns what is known of a defined type, or nil.
func (p *Program) Type(id ident.TypeID) *record.Type {
	if r := p.byPath[id.Pkg]; r != nil {
		return r.Types.Get(id)
	}
	return nil
}

// Traits returns what is known of a field or variable.
func (p *Program) Traits(c ident.Class) record.Traits {
	if r := p.open(c.Pkg); r != nil {
		return r.Fields.Get(c)
	}
	return record.Traits{}
}
