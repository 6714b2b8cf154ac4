package record

import (
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Func is one function or function literal, as a list of sites.
type Func struct {
	ID       summary.FuncID
	At       *summary.Site // its name or func keyword; At.Func names it for a person
	Params   []string      // what each Param root stands for: captured variables, the receiver, parameters
	Captured int           // how many of Params are captured variables
	Root     bool          // it can be called from where the analysis cannot see
	Summary  *summary.Summary
	Sites    []*Site // in the order of their blocks, and of their instructions
	Notes
}

// Notes say what the analysis of a function took for granted, and left out.
type Notes struct {
	Assumes assume.Set
	Bounds  bound.Set
}

// A Site is a call, a channel operation, a select or a panic.
type Site struct {
	At     *summary.Site
	Callee string // the bare name of the function or method called, if it has one

	// Effects are what the site does by itself: one Invoke for a call, with
	// its arguments, and one communication for each case of a select.
	Effects []summary.Effect

	// Comms are the waits and signals of the site itself, those of a library
	// call such as WaitGroup.Done included.
	Comms []summary.Effect

	// States are the ways in which it is reached; for a deferred call, those
	// in which it runs. A site without any cannot be reached.
	States []State

	Async        bool // a go statement
	Deferred     bool
	Looped       bool // it can run again within one call of its function
	EveryTurn    bool // its loop cannot go round without it
	Stops        bool // the call never returns
	Locks        bool // it may leave a lock held
	Communicates bool // it or a callee communicates
}

// A State is what a function holds at a site.
type State struct {
	Held     []summary.Hold // taken by this function or by callees that have returned
	MayHeld  []summary.Hold // may have been released out of sight, or never taken
	Released []summary.Lock // the callers' locks that this function has let go
	Runs     *summary.Site  // for a deferred call, the return or closing brace at which it runs
	Facts    summary.Guard  // what is known of conditions there
	Assumes  assume.Set
}

// Spell returns a path in f's terms as the source would spell it, or "" if its
// root has no name.
func (f *Func) Spell(p ident.Path) string {
	switch root := p.Root(); {
	case root.Kind == ident.Param && root.Index < len(f.Params):
		return p.Spell(f.Params[root.Index])
	case root.Kind == ident.Global:
		return p.Spell(ident.Class{Pkg: root.Pkg, Name: root.Name}.In(f.At.Pkg))
	case root.Kind == ident.Const:
		return root.Name
	case root.Kind == ident.Result:
		return p.Spell(fmt.Sprintf("result%d", root.Index))
	}
	return ""
}
