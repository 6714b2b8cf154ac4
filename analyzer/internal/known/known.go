// Package known describes library functions whose source the analysis does not
// follow: the locks themselves, and functions that call back by reflection or
// through the runtime. Everything else is derived from source.
//
// A description is a summary like any other. That of sync.Once's Do says: take
// the receiver, and then call parameter 1 while it is held.
package known

import (
	"go/types"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Import paths of lockgraph's own locks.
const (
	lockPath  = "github.com/lockgraph/lockgraph/runtime/lock"
	limitPath = "github.com/lockgraph/lockgraph/runtime/limit"
)

// Library is the [program.Library] of this package's descriptions.
type Library struct{}

type tables struct {
	summaries map[summary.FuncID]*summary.Summary
	flows     map[summary.FuncID]*summary.Flow
	slow      map[summary.FuncID]summary.Slowness
	lockers   map[string]*summary.Summary
}

var all = build()

func build() *tables {
	t := &tables{
		summaries: map[summary.FuncID]*summary.Summary{},
		flows:     map[summary.FuncID]*summary.Flow{},
		slow:      map[summary.FuncID]summary.Slowness{},
		lockers:   lockMethods(summary.Param(0).Path.Then(ident.LockerStep), false),
	}
	t.addLocks()
	t.addWaits()
	t.addPools()
	t.addCallbacks()
	t.addRendering()
	t.addContainers()
	t.addExits()
	t.addOnce()
	t.addSlow()
	return t
}

// Summary implements [program.Library].
func (Library) Summary(id summary.FuncID, args []summary.Value) (*summary.Summary, []summary.Value) {
	switch {
	case len(args) == 0:
	case id.Type == ident.TypeID{Pkg: lockPath}:
		if s, locks := inOrder(id.Name, args[len(args)-1]); s != nil {
			return s, locks
		}
	case id.Type == onceFunc.Type && (id == onceFunc || slices.Contains(onceMakers, id)):
		return once(id, args[0]), args
	case id == acquire && len(args) > 1 && args[1].Shape != nil && args[1].Shape.Type == endless:
		return does(comm(summary.Wait, 1)), args
	}
	return all.summaries[id], args
}

// Flow implements [program.Library].
func (Library) Flow(id summary.FuncID) *summary.Flow { return all.flows[id] }

// Locker implements [program.Library].
func (Library) Locker(method string) *summary.Summary { return all.lockers[method] }

// Opaque reports whether a package's source is left alone: what matters of it
// is described here, and the rest implements locks rather than using them.
func Opaque(path string) bool {
	switch path {
	case "sync", "internal/sync", "sync/atomic", "runtime", "reflect", "fmt", "unsafe":
		return true
	}
	return false
}

// Synchronizes reports whether values of the type are waited on.
func Synchronizes(t ident.TypeID) bool {
	for _, method := range []string{"Lock", "Wait", "Do", "Acquire"} {
		if all.summaries[summary.FuncID{Type: t, Name: method}] != nil {
			return true
		}
	}
	return false
}

// SoundsFatal reports whether a function of that name seldom returns. Most
// loggers end the process in ways that their source does not show.
func SoundsFatal(name string) bool {
	switch name {
	case "FailNow", "Exit", "Exitf", "Exitln":
		return true
	}
	return strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic")
}

// EndsTest reports whether a method of the interface testing.TB never returns.
func EndsTest(method *types.Func) bool {
	stops := slices.Contains([]string{"Fatal", "Fatalf", "FailNow", "Skip", "Skipf", "SkipNow"}, method.Name())
	return stops && method.Pkg() != nil && method.Pkg().Path() == "testing"
}

// AllowsHandoff reports whether the method declares that its lock may be handed off.
func AllowsHandoff(id summary.FuncID) bool {
	return id.Type.Pkg == lockPath && id.Name == "AllowHandoff"
}

// addExits describes the functions without source that never return.
func (t *tables) addExits() {
	for _, id := range []summary.FuncID{fn("runtime", "Goexit"), fn("syscall", "Exit")} {
		t.summaries[id] = &summary.Summary{Stops: true}
	}
}

func fn(pkg, name string) summary.FuncID { return method(pkg, "", name) }

func method(pkg, receiver, name string) summary.FuncID {
	return summary.FuncID{Type: ident.TypeID{Pkg: pkg, Name: receiver}, Name: name}
}

func does(effects ...summary.Effect) *summary.Summary { return &summary.Summary{Effects: effects} }

func returns(values ...summary.Value) *summary.Flow { return &summary.Flow{Returns: values} }

func calls(param int, args ...summary.Value) summary.Effect {
	return summary.Effect{Op: summary.Invoke, Target: summary.Param(param), Call: &summary.Call{Args: args}}
}

func spawns(param int) summary.Effect {
	e := calls(param)
	e.Async = true
	return e
}

func elements(param int) summary.Value { return summary.Param(param).Elements()[0] }
