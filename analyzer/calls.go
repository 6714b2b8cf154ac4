package analyzer

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// calls says what is held at each call, for those who read stack traces.
func (c *check) calls() (calls []Call) {
	for _, f := range c.funcs {
		for _, site := range f.Sites {
			if !site.Async() {
				calls = append(calls, c.callsAt(site)...)
			}
		}
	}
	return slices.DeleteFunc(calls, func(call Call) bool { return len(call.Held)+len(call.Released)+len(call.Takes) == 0 })
}

// callsAt returns one Call for each place at which the site runs.
func (c *check) callsAt(site *flow.Site) (calls []Call) {
	done := map[token.Pos]bool{}
	for i := range site.Contexts {
		if at := site.Contexts[i].At; !done[at] {
			done[at] = true
			calls = append(calls, c.call(site, slices.DeleteFunc(slices.Clone(site.Contexts), func(x flow.Context) bool { return x.At != at })))
		}
	}
	return calls
}

func (c *check) call(site *flow.Site, contexts []flow.Context) Call {
	call := Call{
		Position: site.Where().Position, Func: c.pass.Fset.Position(site.Func.SSA.Pos()),
		Callee: calleeName(site.Instr), Deferred: site.Deferred(), Held: c.held(site.Func, contexts), Takes: c.takes(site),
	}
	if call.Deferred && contexts[0].At.IsValid() {
		call.Position = c.pass.Fset.Position(contexts[0].At)
	}
	var seen []summary.Lock
	for i := range contexts {
		for _, l := range contexts[i].Released {
			if !slices.Contains(seen, l) {
				seen = append(seen, l)
				always := !slices.ContainsFunc(contexts, func(x flow.Context) bool { return !slices.Contains(x.Released, l) })
				call.Released = append(call.Released, c.hold(site.Func, l, nil, always))
			}
		}
	}
	return call
}

func calleeName(instr ssa.Instruction) string {
	call, ok := instr.(ssa.CallInstruction)
	if !ok {
		return ""
	}
	if method := call.Common().Method; method != nil {
		return method.Name()
	}
	if fn := call.Common().StaticCallee(); fn != nil && fn.Object() != nil {
		return fn.Object().Name()
	}
	return ""
}

func (c *check) held(f *flow.Func, contexts []flow.Context) (holds []Hold) {
	var seen []summary.Lock
	for i := range contexts {
		for _, h := range slices.Concat(contexts[i].Held, contexts[i].Unsure) {
			if slices.Contains(seen, h.Lock) {
				continue
			}
			lacks := func(x flow.Context) bool {
				return !slices.ContainsFunc(x.Held, func(g summary.Hold) bool { return g.Lock == h.Lock })
			}
			seen, holds = append(seen, h.Lock), append(holds, c.hold(f, h.Lock, h.Trace, !slices.ContainsFunc(contexts, lacks)))
		}
	}
	return holds
}

func (c *check) takes(site *flow.Site) (holds []Hold) {
	if len(site.Holds()) == 0 { // most calls, and expanding them all is costly
		return nil
	}
	var seen []summary.Lock
	site.Expand(&summary.Expansion{World: c.world, Yield: func(e summary.Effect) {
		if e.Op == summary.Take && e.Trace.Len() == 1 && !slices.Contains(seen, e.Lock()) {
			seen, holds = append(seen, e.Lock()), append(holds, c.hold(site.Func, e.Lock(), e.Trace, true))
		}
	}}, nil)
	return holds
}

func (c *check) hold(f *flow.Func, l summary.Lock, taken *summary.Trace, certain bool) Hold {
	class := c.world.Class(l.Path)
	h := Hold{Class: classOf(class), Text: class.In(c.path), Shared: l.Mode == summary.Read, Certain: certain, Taken: chainOf(taken)}
	if fields, ok := fieldsOf(l.Path); ok {
		h.Root, h.Fields = rootOf(f, l.Path), fields
	}
	if h.Root.Name != "" {
		h.Text = l.Path.Spell(h.Root.Name[strings.LastIndexByte(h.Root.Name, '.')+1:])
	}
	return h
}

func rootOf(f *flow.Func, path ident.Path) Root {
	if path.IsZero() {
		return Root{}
	}
	switch root, captured := path.Root(), len(f.SSA.FreeVars); {
	case root.Kind == ident.Param && root.Index < captured:
		return Root{Kind: CapturedRoot, Index: root.Index, Name: f.SSA.FreeVars[root.Index].Name()}
	case root.Kind == ident.Param:
		return Root{Kind: ParamRoot, Index: root.Index - captured, Name: f.Param(root.Index).Name()}
	case root.Kind == ident.Global:
		return Root{Kind: GlobalRoot, Name: root.Pkg + "." + root.Name}
	case root.Kind == ident.Local && root.Index >= 0:
		return Root{Kind: LocalRoot, Index: root.Index}
	default:
		return Root{}
	}
}

// fieldsOf returns the steps of the path, unless one is no field or element.
// The step into a sync.Locker is left out, since the source has no name for it.
func fieldsOf(path ident.Path) (fields []string, ok bool) {
	for _, step := range path.Steps(0) {
		switch {
		case step == ident.LockerStep:
		case step.Kind == ident.Down:
			fields = append(fields, step.Field().Name)
		case step.Kind == ident.Elem:
			fields = append(fields, "[]")
		default:
			return nil, false
		}
	}
	return fields, true
}
