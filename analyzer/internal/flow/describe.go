package flow

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// Describe returns f as the record keeps it: without SSA.
func (f *Func) Describe() *record.Func {
	out := &record.Func{ID: f.ID, At: f.Start(), Captured: len(f.SSA.FreeVars), Root: f.Root(), Summary: new(f.Summary), Notes: f.Notes}
	for i := range len(f.SSA.FreeVars) + len(f.SSA.Params) {
		out.Params = append(out.Params, f.Param(i).Name())
	}
	for _, site := range f.Sites {
		if len(site.Effects) > 0 {
			out.Sites = append(out.Sites, site.recorded())
		}
	}
	return out
}

// Numbers gives the place of each instruction among the sites that Describe returns, counted from 1.
func (f *Func) Numbers() map[ssa.Instruction]int {
	numbers := make(map[ssa.Instruction]int, len(f.Sites))
	for _, site := range f.Sites {
		if len(site.Effects) > 0 {
			numbers[site.Instr] = len(numbers) + 1
		}
	}
	return numbers
}

func (s *Site) recorded() *record.Site {
	out := &record.Site{
		At: s.Where(), Effects: s.Effects, Comms: s.comms, States: make([]record.State, len(s.Contexts)),
		Async: s.Async(), Deferred: s.Deferred(), Looped: s.Looped(), EveryTurn: s.Looped() && s.EveryTurn(), Stops: s.stops, Locks: len(s.Holds()) > 0, Communicates: s.Communicates,
	}
	if call, ok := s.Instr.(ssa.CallInstruction); ok {
		out.Callee = calleeName(call.Common())
	}
	for i, c := range s.Contexts {
		out.States[i] = record.State{Held: c.Held, MayHeld: c.MayHeld, Released: c.Released, Facts: c.Facts, Assumes: c.Assumes}
		if c.At.IsValid() {
			out.States[i].Runs = s.Func.SiteAt(c.At)
		}
	}
	return out
}
