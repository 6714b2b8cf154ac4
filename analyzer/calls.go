package analyzer

import (
	"cmp"
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Call is a call, channel operation or select, with the locks held during it.
// Operations that take no lock, during which their function has neither taken
// nor released one, are left out.
type Call struct {
	// Position is where a stack trace shows the call: for a deferred call,
	// the return statement or closing brace at which it runs.
	Position token.Position
	Func     token.Position // of the name or func keyword of the function that makes it
	Callee   string         // the bare name of the function called; empty if it has none
	Deferred bool

	Held     []Hold // taken by this function or by callees that have returned
	Released []Hold // the caller's locks that this function has let go
	Takes    []Hold // what the call waits for, if it is a lock's own method or InOrder
}

// A Hold is one lock in one mode.
type Hold struct {
	Class   Class // zero for a bare mutex that came as a parameter
	Text    string
	Shared  bool  // a read lock
	Certain bool  // true on every path to the call
	Taken   Chain // from this function down to the lock's own method

	// The instance is Root followed by Fields, with pointers followed
	// silently. "[]" stands for an element, and embedded fields are listed.
	Root   Root
	Fields []string
}

// A Root is the variable from which a function reaches a lock. Within one
// function, equal roots other than the zero Root hold the same value.
type Root struct {
	Kind  RootKind
	Index int    // of a parameter, the receiver first, or of a local value
	Name  string // of a parameter or captured variable; import path, dot and name of a global
}

// A RootKind is a kind of variable.
type RootKind int

// The kinds of [Root].
const (
	UnknownRoot RootKind = iota
	ParamRoot
	CapturedRoot
	GlobalRoot
	LocalRoot
)

// Calls says what is held at each call of a package, for those who read stack traces.
func Calls(r *Record) (calls []Call) {
	prog := program.New(r.Top(), known.Library{}, bound.Default)
	for _, f := range r.Funcs.All() {
		for _, site := range f.Sites {
			done := map[*summary.Site]bool{}
			for _, state := range site.States {
				if !site.Async && !done[state.Runs] {
					done[state.Runs] = true
					calls = append(calls, callAt(prog, f, site, slices.DeleteFunc(slices.Clone(site.States), func(s record.State) bool { return s.Runs != state.Runs })))
				}
			}
		}
	}
	return slices.DeleteFunc(calls, func(call Call) bool { return len(call.Held)+len(call.Released)+len(call.Takes) == 0 })
}

func callAt(prog *program.Program, f *record.Func, site *record.Site, states []record.State) Call {
	call := Call{Position: cmp.Or(states[0].Runs, site.At).Position, Func: f.At.Position, Callee: site.Callee, Deferred: site.Deferred}
	var held, released, taken []summary.Lock
	for _, state := range states {
		for _, h := range slices.Concat(state.Held, state.MayHeld) {
			lacks := func(s record.State) bool {
				return !slices.ContainsFunc(s.Held, func(g summary.Hold) bool { return g.Lock == h.Lock })
			}
			if !slices.Contains(held, h.Lock) {
				held, call.Held = append(held, h.Lock), append(call.Held, holdOf(f, h.Lock, h.Trace, !slices.ContainsFunc(states, lacks)))
			}
		}
		for _, l := range state.Released {
			if always := !slices.ContainsFunc(states, func(s record.State) bool { return !slices.Contains(s.Released, l) }); !slices.Contains(released, l) {
				released, call.Released = append(released, l), append(call.Released, holdOf(f, l, nil, always))
			}
		}
	}
	if site.Locks {
		own := func(e *summary.Effect) bool { return e.Op == summary.Take && e.Trace.Len() == 0 }
		x := program.Expansion{Program: prog, Wants: own, Yield: func(e summary.Effect) {
			if e.Op == summary.Take && e.Trace.Len() == 1 && !slices.Contains(taken, e.Lock()) {
				taken, call.Takes = append(taken, e.Lock()), append(call.Takes, holdOf(f, e.Lock(), e.Trace, true))
			}
		}}
		x.Site(site.At, site.Effects, nil)
	}
	return call
}

func holdOf(f *record.Func, l summary.Lock, taken *summary.Trace, certain bool) Hold {
	class := l.Path.Class()
	h := Hold{Class: Class{Package: class.Pkg, Name: class.Name}, Text: class.In(f.At.Pkg), Shared: l.Mode == summary.Read, Certain: certain}
	for _, site := range taken.Shown() {
		h.Taken = append(h.Taken, Step{Position: site.Position, Func: site.Func, Text: site.Text})
	}
	if fields, ok := fieldsOf(l.Path); ok {
		h.Root, h.Fields = rootOf(f, l.Path), fields
	}
	if h.Root.Name != "" {
		h.Text = l.Path.Spell(h.Root.Name[strings.LastIndexByte(h.Root.Name, '.')+1:])
	}
	return h
}

func rootOf(f *record.Func, path ident.Path) Root {
	switch root := path.Root(); {
	case root.Kind == ident.Param && root.Index < f.Captured:
		return Root{Kind: CapturedRoot, Index: root.Index, Name: f.Params[root.Index]}
	case root.Kind == ident.Param:
		return Root{Kind: ParamRoot, Index: root.Index - f.Captured, Name: f.Params[root.Index]}
	case root.Kind == ident.Global:
		return Root{Kind: GlobalRoot, Name: root.Pkg + "." + root.Name}
	case root.Kind == ident.Local && root.Index >= 0:
		return Root{Kind: LocalRoot, Index: root.Index}
	default:
		return Root{}
	}
}

// Findings returns the faults of one package by itself.
func Findings(r *Record) []Finding {
	return check.Package(r, check.Config{Disabled: map[Check]bool{Unordered: true}})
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
