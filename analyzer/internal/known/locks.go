package known

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// release names the func that InOrder or Acquire returns. No function can be
// declared under it.
const release = "release func"

var receiver = summary.Param(0).Path

func takes(l summary.Lock) summary.Effect {
	return summary.Effect{Op: summary.Take, Target: summary.Value{Path: l.Path}, Mode: l.Mode}
}

// holdsIf returns the outcomes of a call that holds the locks if ok is true.
func holdsIf(ok summary.Cond, holds ...summary.Hold) []summary.Outcome {
	return []summary.Outcome{{When: summary.Guard{ok}, Holds: holds}, {When: summary.Guard{ok.Not()}}}
}

func succeeds(result int) summary.Cond { return summary.Equal(summary.Result(result), ident.Nil, true) }

// lockMethods describes the methods of the RWMutex at path. The forms that
// can give up never hang, so they take nothing but may come back holding.
func lockMethods(path ident.Path, tracked bool) map[string]*summary.Summary {
	methods := map[string]*summary.Summary{}
	for prefix, mode := range map[string]summary.Mode{"": summary.Write, "R": summary.Read} {
		l := summary.Lock{Path: path, Mode: mode}
		hold := summary.Hold{Lock: l, Tracked: tracked}
		methods[prefix+"Lock"] = &summary.Summary{Effects: []summary.Effect{takes(l)}, Outcomes: []summary.Outcome{{Holds: []summary.Hold{hold}}}}
		methods[prefix+"Unlock"] = &summary.Summary{Outcomes: []summary.Outcome{{Releases: []summary.Release{{Lock: l}}}}}
		methods["Try"+prefix+"Lock"] = &summary.Summary{Outcomes: holdsIf(summary.Equal(summary.Result(0), ident.True, true), hold)}
		methods[prefix+"LockContext"] = &summary.Summary{Outcomes: holdsIf(succeeds(0), hold)}
	}
	return methods
}

func (t *tables) addLocks() {
	for _, pkg := range []string{"sync", lockPath} {
		for name, s := range lockMethods(receiver, pkg == lockPath) {
			if pkg == "sync" && strings.HasSuffix(name, "Context") {
				continue
			}
			if t.summaries[method(pkg, "RWMutex", name)] = s; !strings.Contains(name, "R") {
				t.summaries[method(pkg, "Mutex", name)] = s
			}
		}
		t.flows[method(pkg, "RWMutex", "RLocker")] = returns(summary.Value{Path: receiver.Then(ident.Step{Kind: ident.Reader})})
	}
	t.flows[fn(lockPath, "InOrder")] = returns(releaser(lockPath, 0))
	t.flows[fn(lockPath, "InOrderContext")] = returns(releaser(lockPath, 0))
}

func releaser(pkg string, param int) summary.Value {
	return summary.Value{Shape: &summary.Shape{Func: fn(pkg, release), Bound: []summary.Value{summary.Param(param)}}}
}

// runsUnder describes a call that takes l and calls a parameter under it.
func runsUnder(l summary.Lock, param int) *summary.Summary {
	call := calls(param)
	call.Held = []summary.Hold{{Lock: l}}
	return does(takes(l), call)
}

// inOrder describes InOrder, InOrderContext and their release func for one
// list of locks, which become the parameters after the list itself.
func inOrder(name string, list summary.Value) (*summary.Summary, []summary.Value) {
	locks := list.Elements()
	var holds []summary.Hold
	var releases []summary.Release
	for i := range locks {
		l := summary.Lock{Path: summary.Param(1 + i).Path.Then(ident.LockerStep)}
		holds = append(holds, summary.Hold{Lock: l, ByFunc: true})
		releases = append(releases, summary.Release{Lock: l, Maybe: true})
	}
	locks = append([]summary.Value{list}, locks...)
	switch name {
	case "InOrder":
		return &summary.Summary{Effects: takesInAnyOrder(holds), Outcomes: []summary.Outcome{{Holds: holds}}}, locks
	case "InOrderContext":
		return &summary.Summary{Outcomes: holdsIf(succeeds(1), holds...)}, locks
	case release:
		return &summary.Summary{Outcomes: []summary.Outcome{{Releases: releases}}}, locks
	}
	return nil, nil
}

func takesInAnyOrder(holds []summary.Hold) (effects []summary.Effect) {
	for i, h := range holds {
		among := takes(h.Lock)
		among.Ordered, among.Held = true, slices.Delete(slices.Clone(holds), i, i+1)
		effects = append(effects, takes(h.Lock), among)
	}
	return effects
}

func (t *tables) addPools() {
	pool := summary.Lock{Path: receiver, Mode: summary.Permit}
	t.addPool("Semaphore", pool, 1)
	pool.Path = receiver.Then(ident.Step{Kind: ident.Elem, Key: summary.Param(2).Path})
	t.summaries[method(limitPath, "Bulkhead", "Do")] = runsUnder(pool, 3)
	pool.Path = receiver.Then(ident.Step{Kind: ident.Elem, Key: summary.Param(1).Path})
	t.summaries[method(limitPath, "Bulkhead", "TryDo")] = does(runsUnder(pool, 2).Effects[1])
	t.flows[method(limitPath, "Bulkhead", "Compartment")] = returns(summary.Value{Path: pool.Path})
}

func (t *tables) addPool(name string, pool summary.Lock, firstParam int) {
	t.summaries[method(limitPath, name, "Do")] = runsUnder(pool, firstParam+1)
	t.summaries[method(limitPath, name, "TryDo")] = does(runsUnder(pool, firstParam).Effects[1])

	ticket := summary.Lock{Path: pool.Path, Mode: summary.Ticket}
	t.summaries[method(limitPath, name, "Acquire")] = &summary.Summary{
		Effects:  []summary.Effect{takes(ticket)},
		Outcomes: holdsIf(succeeds(1), summary.Hold{Lock: ticket, ByFunc: true}),
	}
	t.flows[method(limitPath, name, "Acquire")] = returns(releaser(limitPath, 0))
	t.summaries[fn(limitPath, release)] = &summary.Summary{Outcomes: []summary.Outcome{{Releases: []summary.Release{{Lock: ticket, Maybe: true}}}}}
}

const weighted = "golang.org/x/sync/semaphore"

var (
	acquire = method(weighted, "Weighted", "Acquire")
	endless = ident.TypeID{Pkg: "context", Name: "emptyCtx"} // the contexts that are never done
)

func comm(op summary.Op, cases int) summary.Effect {
	return summary.Effect{Op: op, Target: summary.Param(0), Comm: &summary.Comm{Cases: cases}}
}

func (t *tables) addWaits() {
	t.summaries[method("sync", "WaitGroup", "Wait")] = does(comm(summary.Wait, 1))
	t.summaries[method("sync", "WaitGroup", "Done")] = does(comm(summary.Done, 0))
	done := comm(summary.Done, 0)
	done.Async = true
	t.summaries[method("sync", "WaitGroup", "Go")] = does(spawns(1), done)

	const errgroup = "golang.org/x/sync/errgroup"
	t.summaries[method(errgroup, "Group", "Wait")] = does(comm(summary.Wait, 1))
	room, limit := comm(summary.Wait, 1), comm(summary.Done, 0)
	room.Comm.Limit, limit.Comm.Limit = true, true
	t.summaries[method(errgroup, "Group", "SetLimit")] = does(limit)
	t.summaries[method(errgroup, "Group", "Go")] = does(room, spawns(1), done)
	t.summaries[method(errgroup, "Group", "TryGo")] = does(spawns(1), done)

	t.summaries[acquire] = does(comm(summary.Wait, 2)) // the other case is its context
	for _, name := range []string{"Background", "TODO"} {
		t.flows[fn("context", name)] = returns(summary.Value{}.Typed(endless, false))
	}
	t.summaries[method(weighted, "Weighted", "Release")] = does(comm(summary.Done, 0))

	wait := comm(summary.CondWait, 1)
	wait.Released = []summary.Lock{{Path: receiver.Then(ident.CondStep).Then(ident.LockerStep)}}
	again := takes(wait.Released[0])
	again.Released, again.Retaken = wait.Released, true
	t.summaries[method("sync", "Cond", "Wait")] = does(wait, again)
	t.summaries[method("sync", "Cond", "Signal")] = does(comm(summary.CondSignal, 0))
	t.summaries[method("sync", "Cond", "Broadcast")] = does(comm(summary.CondSignal, 0))
	locker := summary.Member{At: ident.Path{}.Then(ident.CondStep), Value: summary.Param(0)}
	t.flows[fn("sync", "NewCond")] = returns(summary.Value{Shape: &summary.Shape{Fields: []summary.Member{locker}}})
}
