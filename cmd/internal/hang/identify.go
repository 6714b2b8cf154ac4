package hang

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A scene is the actors of a dump and the instances that they claim.
type scene struct {
	actors    []*actor
	instances []*instance
	// incomplete says that a holder could be among what the dump or the source does not show.
	incomplete bool

	byAddr map[uint64]*instance
	byExpr map[exprKey]*instance
}

// An exprKey is an expression with the actor in which it has its meaning; nil stands for all.
type exprKey struct {
	expr  stacks.Expr
	actor *actor
}

// identify ties claims to instances by what is certain: an address, a package
// variable, or one expression within one goroutine.
func identify(goroutines []*stacks.Inferred) *scene {
	s := &scene{byAddr: map[uint64]*instance{}, byExpr: map[exprKey]*instance{}}
	for _, g := range goroutines {
		if g.Count > 1 && g.Wait != nil && len(g.Holds) > 0 { // these may wait for one another
			s.addActor(g, 1)
			s.addActor(g, g.Count-1)
		} else {
			s.addActor(g, g.Count)
		}
	}
	for _, a := range s.actors {
		s.addUnproven(a)
	}
	return s
}

func (s *scene) addActor(g *stacks.Inferred, count int) {
	a := &actor{Inferred: g, id: graph.GoroutineID(g.ID), count: count}
	if g.ID == 0 {
		a.id = graph.GoroutineID(-1 - len(s.actors))
	}
	s.actors = append(s.actors, a)
	for _, h := range g.Holds {
		if !h.Maybe {
			s.instance(h.Lock, a).addHold(&claim{Claim: h, actor: a})
		}
	}
	if g.Wait != nil {
		in := s.instance(g.Wait.Lock, a)
		a.wait = &claim{Claim: *g.Wait, actor: a, of: in}
		in.waits = append(in.waits, a.wait)
	}
}

func (in *instance) addHold(h *claim) {
	h.of, h.actor.holds = in, append(h.actor.holds, h)
	in.holds = append(in.holds, h)
	in.busy++
}

// addUnproven gives each lock that the actor may hold an instance of its own,
// which counts only if a waiter turns out to need a holder.
func (s *scene) addUnproven(a *actor) {
	maybe := slices.DeleteFunc(slices.Clone(a.Holds), func(h stacks.Claim) bool { return !h.Maybe })
	if a.Passing != nil {
		maybe = append(maybe, *a.Passing)
	}
	for _, h := range maybe {
		would := s.instance(h.Lock, a)
		in := s.newInstance(stacks.Lock{Name: would.Name, Place: would.Place, Kind: would.Kind})
		in.only = would
		in.addHold(&claim{Claim: h, actor: a, unproven: true})
	}
}

func (s *scene) instance(l stacks.Lock, a *actor) *instance {
	key := exprKey{l.Expr, a}
	if l.Scope != stacks.Local {
		key.actor = nil
	}
	in, named := s.byAddr[l.Addr], s.byExpr[key]
	switch {
	case named == nil || named == in:
	case in == nil && (named.Addr == 0 || l.Addr == 0):
		in = named
	case in != nil && named.Addr == 0:
		in.take(named)
	}
	if in == nil {
		in = s.newInstance(l)
	}
	in.learn(l)
	if in.Addr != 0 {
		s.byAddr[in.Addr] = in
	}
	if l.Expr != (stacks.Expr{}) {
		s.byExpr[key] = in
	}
	return in
}

func (s *scene) newInstance(l stacks.Lock) *instance {
	in := &instance{Lock: l}
	s.instances = append(s.instances, in)
	return in
}
