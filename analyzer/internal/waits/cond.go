package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// This file has the ways to lose a Cond's wake-up. Its condition is the fields
// beside it that the waiting function reads on the way to Wait.

// untested finds a Wait that depends on a test made before the lock is taken, and on none after.
func (f *finder) untested(w *wait) []record.Miss {
	if w.Index == 0 || w.Block == 0 {
		return nil
	}
	lock := &w.Func.Ops[w.Index-1]
	if lock.Deferred && lock.Index > 0 {
		lock = &w.Func.Ops[lock.Index-1]
	}
	since := func(a outline.Access) bool { return a.Block == w.Block && a.Next > lock.Index && a.Next <= w.Index }
	if lock.Block != w.Block || !f.site(lock).Locks || holds(f.site(lock)) || slices.ContainsFunc(w.Func.Accesses, since) || len(w.signals) == 0 {
		return nil
	}
	for e := range (alias.Search{Avoid: w.Is}).Departures(w.Func, alias.Point{}) {
		if e.Case == nil && e.Kind != outline.Failed && e.To.Block != w.Block {
			return f.miss(record.Untested, w, f.trace(w.signals[0].Op), f.trace(lock), assume.OpenPath)
		}
	}
	return nil
}

// changed finds a change of the condition that the waiter can sleep through.
func (f *finder) changed(w *wait) (found []record.Miss) {
	reads := f.condition(w)
	for i := 0; len(reads) > 0 && i < len(f.Funcs); i++ {
		fn := f.Funcs[i]
		for _, write := range fn.Accesses {
			if !write.Write || fn == w.Func || !reads[write.Field] {
				continue
			}
			at := summary.At(f.line(fn, write.Line, "write to "+write.Field.Name))
			if wake := f.unlocked(w, fn, pointOf(write)); wake != nil {
				found = append(found, f.miss(record.Unlocked, w, f.trace(wake), at, assume.OpenPath)...)
			} else if f.frees(w, write) && f.unwoken(w, fn) {
				found = append(found, f.miss(record.Unwoken, w, nil, at, assume.OpenPath|guarded(fn, write, reads))...)
			} else if f.frees(w, write) {
				found = append(found, f.report(w, f.failsToWake(w, fn, write))...)
			}
		}
	}
	return found
}

// guarded returns what it takes for a write to matter, if it can depend on the rest of the condition.
func guarded(fn *alias.Func, write outline.Access, condition map[ident.Field]bool) assume.Set {
	if slices.ContainsFunc(fn.Accesses, func(a outline.Access) bool {
		return !a.Write && a.Field != write.Field && condition[a.Field] && a.Block != write.Block && fn.Leads(pointOf(a), write.Block)
	}) {
		return assume.AnyBranch
	}
	return 0
}

// condition returns the fields that are read under the lock before Wait, or by a call in its loop.
func (f *finder) condition(w *wait) map[ident.Field]bool {
	fields := map[ident.Field]bool{}
	for _, a := range w.Func.Accesses {
		if !a.Write && w.Func.Reaches(pointOf(a), w.Op) && f.lockedAt(w.Func, a) {
			fields[a.Field] = true
		}
	}
	for _, op := range f.turn(w) {
		for i := 0; len(op.Callees) == 1 && i < len(op.Callees[0].Accesses); i++ {
			if a := op.Callees[0].Accesses[i]; !a.Write {
				fields[a.Field] = true
			}
		}
	}
	return fields
}

// turn returns the ops between two calls of Wait, while the lock is not taken anew.
func (f *finder) turn(w *wait) (ops []*alias.Op) {
	locks := func(op *alias.Op) bool { return f.site(op).Locks }
	after := w.After(locks)
	return slices.DeleteFunc(before(w.Op, locks), func(op *alias.Op) bool { return !after[op.Index] })
}

// ended finds a waiter that tests a channel or a context, and is told of its end without the lock.
func (f *finder) ended(w *wait) []record.Miss {
	for _, test := range f.turn(w) {
		for _, s := range w.signals {
			end := s.Func.First(func(op *alias.Op) bool {
				return f.ends(op, test) && !f.site(op).Looped && f.unlocked(w, s.Func, op.Past()) == s.Op
			})
			if end != nil && !holds(f.site(end)) {
				return f.miss(record.Unlocked, w, f.trace(s.Op), f.trace(end), assume.OpenPath)
			}
		}
	}
	return nil
}

// ends reports whether op closes what test polls, or learns of the end of a context that test asks about.
func (f *finder) ends(op, test *alias.Op) bool {
	a := f.Act(op)
	switch {
	case a == nil:
		return false
	case dynamic(test) && test.Callee.Name == "Err" || test.Kind == outline.Recv && f.Case(test).GivesUp():
		return a.Verb == signals.Cancel || a.Verb == signals.Receive && f.Case(op).GivesUp()
	}
	return test.Kind == outline.Recv && slices.Contains(f.Peers(f.Act(test), signals.Close), a)
}

func pointOf(a outline.Access) alias.Point { return alias.Point{Block: a.Block, Index: a.Next} }

// lockedAt reports whether a lock is held at an access, as the next site shows.
func (f *finder) lockedAt(fn *alias.Func, a outline.Access) bool {
	next, _ := alias.Search{Goal: func(op *alias.Op) bool { return op.Site != 0 }}.From(fn, pointOf(a))
	return next != nil && (holds(f.site(next)) || !fn.Has(func(op *alias.Op) bool { return f.site(op).Locks }))
}

// unlocked returns the signal that follows a change, if no lock is held at either or in between.
func (f *finder) unlocked(w *wait, fn *alias.Func, from alias.Point) *alias.Op {
	locks := func(op *alias.Op) bool {
		site := f.site(op)
		return holds(site) || site.Locks || len(f.stepsOf(op)) > 0 || op.Callee.Name == "Unlock" || op.Callee.Name == "RUnlock"
	}
	wakes := func(op *alias.Op) bool { return slices.Contains(w.signals, f.Act(op)) && !op.Deferred && !locks(op) }
	wake, _ := alias.Search{Goal: wakes, Avoid: locks}.From(fn, from)
	if wake == nil || fn.Has(func(op *alias.Op) bool { return op.Callee.Name == "Unlock" && !holds(f.site(op)) }) {
		return nil
	}
	routes := f.routesTo(f.Act(wake))
	if routes == nil || slices.ContainsFunc(routes, func(r route) bool { return f.underLock(r) || f.dead(r.top()) || r.ops[0].Deferred }) {
		return nil
	}
	return wake
}

// frees reports whether the flag that is written is one for which the waiter would leave its loop.
func (f *finder) frees(w *wait, write outline.Access) bool {
	side := 1
	if write.Value {
		side = 0
	}
	return write.Flag && slices.ContainsFunc(w.Func.Accesses, func(read outline.Access) bool {
		return !read.Write && read.Flag && read.Field == write.Field && w.Func.Leads(w.Past(), read.Block) &&
			w.Func.Reaches(pointOf(read), w.Op) && !w.Func.Reaches(alias.Point{Block: w.Func.Blocks[read.Block][side]}, w.Op)
	})
}

// unwoken reports whether some goroutine runs fn, and has no way to a signal, nor is the waiter's.
func (f *finder) unwoken(w *wait, fn *alias.Func) bool {
	if !w.complete || len(fn.Ops) == 0 {
		return false
	}
	routes, _ := f.routesFrom(nil, &fn.Ops[0])
	waiters := f.leadTo(w.cases)
	return slices.ContainsFunc(routes, func(r route) bool {
		return !f.dead(r.top()) && r.top().ID.Type == w.Func.ID.Type && !slices.ContainsFunc(r.ops, func(via *alias.Op) bool {
			return waiters[via.Func] || via.Func.Has(func(op *alias.Op) bool { return f.gives(w.signals, op) || f.tells(op) })
		})
	})
}

// failsToWake returns how a function can fail between a change and its signal, and leave the change made; or nil.
func (f *finder) failsToWake(w *wait, fn *alias.Func, write outline.Access) *departure {
	wake := fn.First(func(op *alias.Op) bool { return f.gives(w.signals, op) })
	if wake == nil || !w.complete || wake.Deferred || !fn.Reaches(pointOf(write), wake) || f.callerGives(w, fn) {
		return nil
	}
	d := duty{wait: w, route: route{ops: []*alias.Op{wake}}, open: anyCase}
	d.weigh = func(e alias.Edge, end *alias.Op) (assume.Set, bool) {
		undone := slices.ContainsFunc(fn.Accesses, func(a outline.Access) bool {
			return a.Write && a.Field == write.Field && fn.Leads(e.To, a.Block)
		})
		assumes, failed := onlyFailure(e, end)
		return assumes, failed && !undone && fn.Leads(pointOf(write), e.Block)
	}
	return f.depart(d)
}

// tells reports whether op may get another goroutine to act.
func (f *finder) tells(op *alias.Op) bool {
	return op.Kind == outline.Send || op.Kind == outline.Close || len(op.Cancels) > 0 || f.site(op).Communicates
}
