package known

import (
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// onceFunc names the func that sync.OnceFunc and its kin return.
var onceFunc = fn("sync", "once func")

var onceMakers = []summary.FuncID{fn("sync", "OnceFunc"), fn("sync", "OnceValue"), fn("sync", "OnceValues")}

// asInStacks spells the name of a literal as a stack trace does, and not as SSA.
var asInStacks = strings.NewReplacer("$", ".func", "#", ".")

func (t *tables) addOnce() {
	t.summaries[method("sync", "Once", "Do")] = runsUnder(summary.Lock{Path: receiver, Mode: summary.Once}, 1)
	for _, id := range onceMakers {
		t.flows[id] = returns(summary.Value{Shape: &summary.Shape{Func: onceFunc, Bound: []summary.Value{summary.Param(0)}}})
	}
}

// once describes a once func, or the making of one. Its hidden Once is known by
// the function that it wraps, if that captures nothing and so is one of a kind. As
// somebody will call it, making it is like starting that call.
func once(id summary.FuncID, wrapped summary.Value) *summary.Summary {
	if wrapped.Shape == nil || wrapped.Shape.Func.Name == "" || len(wrapped.Shape.Bound) > 0 {
		if id == onceFunc {
			return does(calls(0))
		}
		return does()
	}
	f := wrapped.Shape.Func
	name := "OnceFunc(" + asInStacks.Replace(strings.TrimPrefix(f.Type.Name+"."+f.Name, ".")) + ")"
	s := runsUnder(summary.Lock{Path: ident.At(ident.Root{Kind: ident.Global, Pkg: f.Type.Pkg, Name: name}), Mode: summary.Once}, 0)
	if id != onceFunc {
		s.Effects = s.Effects[1:]
		s.Effects[0].Async = true
	}
	return s
}

// SameOnce reports whether two calls go through one Once, so that only the first
// runs its function.
func SameOnce(a, b *summary.Effect) bool {
	if a.Op != summary.Invoke || b.Op != summary.Invoke || a.Target.Shape == nil || b.Target.Shape == nil || a.Target.Shape.Func != b.Target.Shape.Func {
		return false
	}
	switch a.Target.Shape.Func {
	case onceFunc:
		return a.Target.Path.Same(b.Target.Path)
	case method("sync", "Once", "Do"):
		return len(a.Call.Args) > 0 && len(b.Call.Args) > 0 && a.Call.Args[0].Path.Same(b.Call.Args[0].Path)
	}
	return false
}

// IsOnce reports whether a call goes through a Once.
func IsOnce(call *summary.Effect) bool {
	s := call.Target.Shape
	return s != nil && (s.Func == onceFunc || s.Func == method("sync", "Once", "Do"))
}
