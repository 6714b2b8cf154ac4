package record

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Sanity returns the ways in which r breaks the invariants that its readers rely
// on. It is for tests.
func (r *Record) Sanity() error {
	s := sanity{std: r.Std, traces: map[*summary.Trace]bool{}}
	for id, f := range r.Funcs.All() {
		s.where = fmt.Sprint(id)
		s.require(f.ID == id && id.Type.Pkg == r.Path, "it is filed under another name or package")
		s.function(f)
	}
	for id, exported := range r.Summaries.All() {
		s.where = fmt.Sprint("the exported summary of ", id)
		s.require(r.Funcs.Get(id) != nil, "there is no such function")
		s.summary(exported, len(r.Funcs.Get(id).Params))
	}
	for _, l := range r.Layers() {
		s.where = fmt.Sprint("layer ", l.LayerID)
		s.layer(l)
	}
	return errors.Join(s.errs...)
}

type sanity struct {
	where  string
	std    bool // its exported summaries leave out how they come to call back
	errs   []error
	traces map[*summary.Trace]bool
}

func (s *sanity) require(holds bool, otherwise string) {
	if !holds {
		s.errs = append(s.errs, fmt.Errorf("%s: %s", s.where, otherwise))
	}
}

func (s *sanity) function(f *Func) {
	s.summary(f.Summary, len(f.Params))
	s.require(f.Assumes&^assume.All == 0, "it makes an assumption without a name")
	for _, site := range f.Sites {
		s.site(site.At)
		s.require(len(site.Effects) > 0, "a site does nothing")
		for _, state := range site.States {
			s.require(state.Runs == nil || site.Deferred, "a call that is not deferred runs elsewhere")
			for _, h := range slices.Concat(state.Held, state.MayHeld) {
				s.trace(h.Trace)
			}
		}
	}
}

// summary checks that a caller can translate every path of one.
func (s *sanity) summary(sum *summary.Summary, params int) {
	public := func(p ident.Path) {
		s.require(!p.Mentions(func(root ident.Root) bool {
			return root.Kind == ident.Local && root.Index >= 0 || root.Kind == ident.Param && root.Index >= params
		}), "its summary speaks of a local value, or of a parameter that it lacks")
	}
	holds := func(list []summary.Hold) {
		for _, h := range list {
			public(h.Path)
			s.trace(h.Trace)
		}
	}
	for _, e := range sum.Effects {
		e.Target.Walk(func(v summary.Value) { public(v.Path) })
		holds(e.Held)
		if !s.std {
			s.trace(e.Trace)
		}
		s.require(e.Op == summary.Invoke == (e.Call != nil) && e.Op.Comm() == (e.Comm != nil), "an effect has the details of another kind")
	}
	for _, o := range sum.Outcomes {
		holds(slices.Concat(o.Holds, o.MayHold))
		for _, r := range o.Releases {
			public(r.Path)
		}
	}
	s.require(sum.Runs <= params && (!sum.Stops || len(sum.Outcomes) == 0), "it runs a parameter that it lacks, or returns although it stops")
}

func (s *sanity) layer(l *Layer) {
	for _, b := range l.Bindings {
		s.site(b.Site)
		s.require(!b.Slot.IsZero() && b.Site.InTest() == l.Test, "a binding has no slot, or is of the other layer")
	}
	for _, e := range l.Edges.Get() {
		s.trace(e.From.Trace)
		s.trace(e.To.Trace)
		s.require(!e.From.Class.IsZero() && !e.To.Class.IsZero(), "an edge has an end without a class")
		s.require(e.From.Class == e.To.Class == (e.From.Part.Kind != Whole), "the ends of an edge within one class are not told apart")
		s.require(l.Test || e.To.Trace.Find((*summary.Site).InTest) == nil, "an edge of the package's own files leads through a test")
	}
	for _, p := range slices.Concat(l.Observed.Get().Relocks, l.Observed.Get().Nestings) {
		s.trace(p.Held.Trace)
		s.trace(p.Taken.Trace)
	}
}

func (s *sanity) trace(t *summary.Trace) {
	s.require(t != nil, "something has no evidence")
	for ; t != nil && !s.traces[t]; t = t.Next {
		s.traces[t] = true
		s.site(t.Site)
		s.require(*t == *t.Next.From(t.Site), "a trace's totals are wrong")
	}
}

func (s *sanity) site(site *summary.Site) {
	s.require(site != nil && site.Position.IsValid() && site.File != "" && site.Pkg != "", "a site has no place")
}
