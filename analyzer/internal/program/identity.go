package program

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Class is [ident.Path.Class], remembered.
func (p *Program) Class(path ident.Path) ident.Class {
	class, ok := p.classes[path]
	if !ok {
		class = path.Class()
		p.classes[path] = class
	}
	return class
}

// Role is [ident.Path.Role], with what the stores show.
func (p *Program) Role(path ident.Path) ident.Role {
	role := path.Role()
	role.Sole = role.Sole || p.Traits(role.Class).Sole
	return role
}

// MayBeSame reports whether two paths that differ can still be one lock.
// Distinct parameters, and distinct roles, are taken to be distinct.
func (p *Program) MayBeSame(a, b ident.Path) bool {
	return p.Class(a) == p.Class(b) && !distinctParams(a, b) && !p.Role(a).Excludes(p.Role(b))
}

func distinctParams(a, b ident.Path) bool {
	bare := func(path ident.Path) bool { return path.Kind() == ident.Param && path.Object().Depth() == 0 }
	return a != b && bare(a) && bare(b)
}

// Surviving returns h as it stands after the release of another lock.
func (p *Program) Surviving(h summary.Hold, released ident.Path) summary.Hold {
	if p.Class(h.Path) == p.Class(released) && distinctParams(h.Path, released) {
		h.Assumes |= p.Assume(assume.DistinctParams)
	}
	return h
}

// Without returns the holds that remain once released are let go. A release
// that matches no hold exactly is taken to mean any of its class.
func (p *Program) Without(held []summary.Hold, released []summary.Lock) []summary.Hold {
	for _, r := range released {
		match := func(h summary.Hold) bool { return h.Path.Same(r.Path) }
		if !slices.ContainsFunc(held, match) {
			match = func(h summary.Hold) bool { return p.Assuming(assume.SameClassRelease, p.MayBeSame(h.Path, r.Path)) }
		}
		if slices.ContainsFunc(held, match) {
			held = slices.DeleteFunc(slices.Clone(held), match)
		}
	}
	return held
}

type selection struct {
	of   ident.Path
	step ident.Step
}

// Select returns the part of v that the step leads to.
func (p *Program) Select(v summary.Value, step ident.Step) summary.Value {
	switch {
	case step == ident.LockerStep:
		return p.lockOf(v).Assuming(v.Assumes)
	case v.Shape == nil:
	case step.Kind == ident.Down:
		if i := slices.IndexFunc(v.Shape.Fields, func(m summary.Member) bool { return m.At.Last() == step }); i >= 0 {
			return v.Shape.Fields[i].Value.Assuming(v.Assumes)
		}
	case step.Kind == ident.Elem && v.Shape.Collection && len(v.Shape.Items) > 0:
		return element(v, step).Assuming(v.Assumes)
	}
	part, seen := p.selections[selection{v.Path, step}]
	if !seen {
		part = p.then(v.Path, step)
		p.selections[selection{v.Path, step}] = part
	}
	return part.Assuming(p.Assume(part.Assumes) | v.Assumes)
}

func element(collection summary.Value, step ident.Step) summary.Value {
	own := collection.Path.Then(step)
	item := summary.OneOf(own, collection.Shape.Items)
	if !collection.Shape.Listed {
		item.Path = item.Path.Unkeyed()
	}
	if kind := item.Path.Kind(); kind == ident.Unknown || kind == ident.Local && !collection.Shape.Listed {
		item.Path = own
	}
	return item
}

// lockOf returns the lock that v's Lock method takes.
func (p *Program) lockOf(v summary.Value) summary.Value {
	if v.Path.Last().Kind == ident.Reader {
		return summary.Value{Path: v.Path}
	}
	if id, receiver, ok := p.Method(v, "Lock"); ok && id.Name != "" {
		s, args := p.summary(id, []summary.Value{receiver})
		if s != nil && len(s.Outcomes) == 1 && len(s.Outcomes[0].Holds) == 1 {
			lock := p.Substitution(args).at(s.Outcomes[0].Holds[0].Path)
			return summary.Value{Path: lock.Path, Assumes: lock.Assumes}
		}
	}
	return summary.Value{Path: v.Path.Then(ident.LockerStep)}
}

// then is [ident.Path.Then], but a back-pointer leads to where the path came from.
func (p *Program) then(path ident.Path, step ident.Step) summary.Value {
	if step.Kind != ident.Down || path.Depth() == 0 {
		return summary.Value{Path: path.Then(step)}
	}
	if field := step.Field(); field.Indirect && field.Target.Name != "" {
		if traits := p.Traits(field.Class()); traits.Back != 0 {
			if origin, ok := p.cameFrom(path, field.Target, traits.Via); ok {
				return summary.Value{Path: origin, Assumes: traits.Back}
			}
		}
	}
	return summary.Value{Path: path.Then(step)}
}

// cameFrom returns the nearest object of type t on path, provided that the path
// only descends from it: a sideways step may lead to what another t owns.
func (p *Program) cameFrom(path ident.Path, t ident.TypeID, via ident.Class) (ident.Path, bool) {
	for ; path.Depth() > 0; path = path.Parent() {
		step := path.Last()
		field := step.Field()
		switch {
		case step.Kind == ident.Elem:
		case step.Kind != ident.Down:
			return path, false
		case field.Owner == t && !via.IsZero():
			return path.Parent(), via == field.Class()
		case field.Owner == field.Target || p.Traits(field.Class()).Back != 0:
			return path, false
		case field.Owner == t:
			return path.Parent(), true
		}
	}
	return path, false
}

// Canonical returns the one name of a lock that may be reached through a
// pointer to it, a Cond or its read side, and what that name assumes.
func (p *Program) Canonical(lock summary.Value, mode summary.Mode) (summary.Lock, assume.Set) {
	if lock = p.Alias(lock); lock.Path.Last().Kind == ident.Reader {
		lock.Path, mode = lock.Path.Parent(), summary.Read
		lock = p.Alias(lock)
	}
	return summary.Lock{Path: lock.Path, Mode: mode}, lock.Assumes
}

// Alias returns what v refers to, if every store into its field agrees on that.
func (p *Program) Alias(v summary.Value) summary.Value {
	alias, ok := p.aliases[v.Path]
	if !ok {
		p.aliases[v.Path] = summary.Value{Path: v.Path} // a ring of aliases ends here
		alias = p.alias(v.Path)
		p.aliases[v.Path] = alias
	}
	return alias.Assuming(p.Assume(alias.Assumes) | v.Assumes)
}

func (p *Program) alias(path ident.Path) summary.Value {
	target, assumes := ident.Path{}, assume.AgreeingStores
	for _, b := range p.bindings[p.Class(path)] {
		switch to := b.Value.Path; {
		case b.Kind == summary.Callable:
			continue
		case p.Class(to).IsZero() || p.Class(to) == b.Slot:
			return summary.Value{Path: path}
		case target.IsZero() || target == to:
			target = to
		case p.Class(target) == p.Class(to):
			target = to.Forget()
		default:
			return summary.Value{Path: path}
		}
		assumes |= b.Value.Assumes
	}
	if target.IsZero() || path.Last().Kind == ident.Reader {
		return summary.Value{Path: path}
	}
	owned := (&Substitution{program: p, owner: summary.Value{Path: path.Object()}}).at(target)
	return p.Alias(summary.Value{Path: owned.Path.Join(path.Inside()), Assumes: assumes | owned.Assumes})
}
