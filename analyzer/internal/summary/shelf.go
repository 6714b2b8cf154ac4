package summary

import (
	"slices"
	"sync"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A shelf holds the sections of a decoded unit until they are asked for.
type shelf struct {
	tables    func() *Unit
	pending   func() []Effect
	slots     []ident.Class
	summaries []entry[FuncID, func() map[FuncID]*Summary]
}

func newShelf(w *wire) *shelf {
	s := &shelf{slots: w.Slots}
	s.pending = onDemand(w.Pending, func(calls []Effect) []Effect { return calls })
	s.tables = onDemand(w.Tables, func(t tables) *Unit {
		return &Unit{Flows: table(t.Flows), Types: table(t.Types), Fields: table(t.Fields)}
	})
	for _, run := range w.Summaries {
		s.summaries = append(s.summaries, entry[FuncID, func() map[FuncID]*Summary]{run.Key, onDemand(run.Value, table[FuncID, *Summary])})
	}
	return s
}

// onDemand decodes s at the first call. The same program has encoded it, so a
// failure is an internal error, and is reported as one.
func onDemand[T, U any](s section, convert func(T) U) func() U {
	return sync.OnceValue(func() U {
		value, err := unpack[T](s)
		if err != nil {
			panic(err)
		}
		return convert(value)
	})
}

func (u *Unit) summary(id FuncID) *Summary {
	if u.shelf == nil {
		return u.Summaries[id]
	}
	runs := u.shelf.summaries
	i, found := slices.BinarySearchFunc(runs, id, func(run entry[FuncID, func() map[FuncID]*Summary], id FuncID) int { return run.Key.Compare(id) })
	if !found {
		i--
	}
	if i < 0 {
		return nil
	}
	return runs[i].Value()[id]
}

// withTables returns a unit that has the flows, types and fields of u.
func (u *Unit) withTables() *Unit {
	if u.shelf == nil {
		return u
	}
	return u.shelf.tables()
}

// AllTypes returns the types that the unit's package declares.
func (u *Unit) AllTypes() map[ident.TypeID]*Type { return u.withTables().Types }

// PendingThrough returns the pending calls that go through a wanted slot.
func (u *Unit) PendingThrough(wanted func(slot ident.Class) bool) (calls []Effect) {
	all := u.Pending
	if u.shelf != nil && slices.ContainsFunc(u.shelf.slots, wanted) {
		all = u.shelf.pending()
	}
	for i := range all {
		if slot, _ := all[i].Target.Path.Slot(); wanted(slot) {
			calls = append(calls, all[i])
		}
	}
	return calls
}
