package record

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Print writes the record for a person. If name is not empty it writes only the
// function of that name, such as "Bank.Transfer" or "Transfer", with its literals.
func (r *Record) Print(w io.Writer, name string) error {
	p := printer{pkg: r.Path}
	funcs := r.named(name)
	if name != "" && len(funcs) == 0 {
		return fmt.Errorf("package %s has no function %s; a method is written Type.Method", r.Path, name)
	}
	if name == "" {
		p.header(r)
	}
	for _, f := range funcs {
		p.function(f, name != "")
	}
	_, err := io.WriteString(w, strings.TrimPrefix(p.String(), "\n"))
	return err
}

// named returns the functions that a name picks, in source order.
func (r *Record) named(name string) (funcs []*Func) {
	name = strings.NewReplacer("(", "", ")", "", "*", "").Replace(name)
	for _, id := range r.Funcs.Keys() {
		outer, _, _ := strings.Cut(id.Name, "$")
		if name == "" || slices.Contains([]string{outer, id.Name}, strings.TrimPrefix(name, id.Type.Name+".")) {
			funcs = append(funcs, r.Funcs.Get(id))
		}
	}
	slices.SortStableFunc(funcs, func(a, b *Func) int { return summary.ComparePositions(a.At.Position, b.At.Position) })
	return funcs
}

type printer struct {
	strings.Builder
	pkg string
	fn  *Func
}

func (p *printer) line(depth int, format string, args ...any) {
	fmt.Fprintf(p, "%s%s\n", strings.Repeat("    ", depth), fmt.Sprintf(format, args...))
}

func (p *printer) header(r *Record) {
	p.line(0, "package %s", r.Path)
	if r.Failure != "" {
		p.line(1, "incomplete: %s", r.Failure)
	}
	for class, traits := range r.Fields.All() {
		if traits.Back != 0 {
			p.line(1, "field %s points back%s", class.In(p.pkg), assuming(traits.Back))
		}
	}
	for _, l := range r.Layers() {
		p.facts(l.Facts)
	}
}

func (p *printer) facts(facts *Facts) {
	for _, o := range facts.Orders {
		p.line(1, "order %s, declared at %s", o.In(p.pkg), o.At)
	}
	for _, b := range facts.Bindings {
		if what := cmp.Or(funcName(b.Value), p.class(b.Value.Path)); b.Kind == summary.Callable || what != b.Slot.In(p.pkg) {
			p.line(1, "field %s is given %s at %s%s", b.Slot.In(p.pkg), cmp.Or(what, "a value of its own"), b.Site, assuming(b.Value.Assumes))
		}
	}
	for _, e := range facts.Edges.Get() {
		if !e.Implied {
			p.line(1, "edge %s -> %s (%s)%s", e.From.Class.In(p.pkg), e.To.Class.In(p.pkg), e.To.Trace, assuming(e.Assumes))
		}
	}
}

// function prints f, unless it has nothing to do with locks or waits and is not asked for.
func (p *printer) function(f *Func, asked bool) {
	body := printer{pkg: p.pkg, fn: f}
	body.summary(f.Summary)
	for _, site := range f.Sites {
		body.site(site)
	}
	for one := range f.Assumes.Each() {
		body.line(1, "assumes %s: %s", one, one.Text())
	}
	if f.Bounds != 0 {
		body.line(1, "is not fully followed: %s", f.Bounds)
	}
	if body.Len() == 0 && asked {
		body.line(1, "does nothing that is known to concern a lock or a wait")
	}
	if body.Len() > 0 {
		p.line(0, "\nfunc %s at %s", strings.TrimPrefix(f.ID.Type.Name+"."+f.ID.Name, "."), f.At)
		p.WriteString(body.String())
	}
}

func (p *printer) summary(s *summary.Summary) {
	for i := range s.Effects {
		e := &s.Effects[i]
		if e.Op.Comm() && e.Trace.Len() == 1 {
			continue // it is shown at its site
		}
		p.line(1, "%s%s%s (%s)%s", p.effect(e), p.holds(", holding ", e.Held), p.guard(e.When), e.Trace, assuming(e.Assumes))
	}
	for _, o := range s.Outcomes {
		var released []string
		for _, r := range o.Releases {
			if released = append(released, p.lock(r.Lock)); r.Maybe {
				released[len(released)-1] += " (perhaps)"
			}
		}
		how := p.holds(", holding ", o.Holds) + p.holds(", perhaps holding ", o.MayHold) + list(", having released ", released)
		p.line(1, "returns%s%s", cmp.Or(how, " with every lock as it was"), p.guard(o.When))
	}
	if s.Stops {
		p.line(1, "never returns")
	}
	if s.Keeps {
		p.line(1, "may return holding a lock that is taken too far below to follow")
	}
	if s.Runs > 0 {
		p.line(1, "calls %s exactly once", p.path(summary.Param(s.Runs-1).Path))
	}
}

var verbs = map[summary.Op]string{
	summary.Send: "sends on", summary.Recv: "receives from", summary.Close: "closes", summary.Wait: "waits for",
	summary.Done: "signals", summary.CondWait: "waits for", summary.CondSignal: "signals",
}

func (p *printer) effect(e *summary.Effect) string {
	switch {
	case e.Op == summary.Take:
		return "takes " + p.lock(e.Lock())
	case e.Op == summary.Panic:
		return "panics"
	case e.Op == summary.Invoke && e.Call.Dispatch != summary.Direct:
		return "renders " + p.path(e.Target.Path)
	case e.Op == summary.Invoke:
		return "calls " + strings.TrimSuffix(p.path(e.Target.Path)+"."+e.Call.Method, ".")
	case e.Async:
		return "in another goroutine " + verbs[e.Op] + " " + p.path(e.Target.Path)
	}
	return verbs[e.Op] + " " + p.path(e.Target.Path)
}

// site prints a site at which something is held or released, or that communicates.
func (p *printer) site(site *Site) {
	var states []string
	for _, s := range site.States {
		var released []string
		for _, l := range s.Released {
			released = append(released, p.lock(l))
		}
		state := p.holds(" holds ", s.Held) + p.holds(" may hold ", s.MayHeld) + list(" has released ", released)
		if state = cmp.Or(state, " holds nothing"); !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	var own []string
	for i := range site.Comms {
		own = append(own, p.effect(&site.Comms[i]))
	}
	if len(states) > 1 || len(states) == 1 && (states[0] != " holds nothing" || len(own) > 0) {
		p.line(1, "at %s, %s:%s%s", site.At, site.At.Text, strings.Join(states, "; or"), list(", and ", own))
	}
}

func (p *printer) holds(prefix string, holds []summary.Hold) string {
	var names []string
	for _, h := range holds {
		names = append(names, p.lock(h.Lock)+assuming(h.Assumes))
	}
	return list(prefix, names)
}

func (p *printer) guard(g summary.Guard) string {
	var conds []string
	for _, c := range g {
		op := map[[2]bool]string{{false, true}: "==", {false, false}: "!=", {true, true}: "<", {true, false}: ">="}[[2]bool{c.Less, c.Is}]
		conds = append(conds, p.path(c.X)+" "+op+" "+p.path(c.Y))
	}
	return list(", if ", conds)
}

func (p *printer) lock(l summary.Lock) string {
	if l.Mode == summary.Read {
		return p.path(l.Path) + " for reading"
	}
	return p.path(l.Path)
}

// path spells an instance by its variable, or else as some one of its class.
func (p *printer) path(path ident.Path) string {
	if name := p.fn.Spell(path); name != "" {
		return name
	}
	if path.Depth() == 0 && !path.Class().IsZero() {
		return p.class(path)
	}
	return "some " + cmp.Or(p.class(path), "value")
}

func (p *printer) class(path ident.Path) string {
	if class := path.Class(); !class.IsZero() {
		return class.In(p.pkg)
	}
	return ""
}

func funcName(v summary.Value) string {
	if v.Shape == nil {
		return ""
	}
	return strings.Trim(cmp.Or(v.Shape.Func.Type.Name, v.Shape.Type.Name)+"."+cmp.Or(v.Shape.Func.Name, v.Shape.Method), ".")
}

func list(prefix string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return prefix + strings.Join(items, " and ")
}

func assuming(set assume.Set) string {
	if set == 0 {
		return ""
	}
	return " [assuming " + set.String() + "]"
}
