package track

// Channels, WaitGroups and Conds have no hooks. Their waits are read from the runtime
// when somebody asks. Without the source, the only verdict on one is the collector's
// proof that nothing can wake it; all others are open.

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A survey is one look at every goroutine.
type survey struct {
	graph.Survey
	live   map[int64]liveGoroutine
	awaits []await
}

// An await is a wait that has no hook, or a wait for a mutex that is proved endless.
type await struct {
	graph.Surveyed
	// object says what it is for; it is empty for a mutex.
	object string
	kind   graph.LockKind
	stack  graph.Stack
	// idles says that the wait has the form of one for more work, and no test needs its end.
	idles bool
}

// surveyShare bounds the time for which surveys stop the world: one part in this many.
const surveyShare = 100

var surveys surveyLog

// A surveyLog keeps the latest survey, and what all of them have proved.
type surveyLog struct {
	mu     sys.VisibleMutex
	latest *survey
	// affordable is when the next may be taken.
	affordable int64
	leaked     map[graph.GoroutineID]await
	// reported holds the sites of the stuck waits that have been.
	reported map[graph.Frame]bool
}

// Survey returns the wait-for graph with every kind of wait. It stops the world, and
// with prove runs a collection.
func Survey(prove bool) graph.Snapshot {
	p := surveys.take(prove).snapshot()
	p.addPools()
	return annotated(p.Snapshot)
}

// Surveyed is [Snapshot] with every kind of wait. Those come from an earlier survey
// if another is not yet affordable.
func Surveyed() graph.Snapshot {
	if !Enabled {
		return Snapshot()
	}
	surveys.mu.Lock()
	v, affordable := surveys.latest, uptime() >= surveys.affordable
	surveys.mu.Unlock()
	if v == nil || affordable {
		v = surveys.take(false)
	}
	return v.snapshot().whole()
}

// ReportStuck runs a collection, and reports each place at which that newly proves a wait endless.
func ReportStuck() {
	parks, _ := prove()
	surveys.mu.Lock()
	news := slices.ContainsFunc(parks, func(p seam.Park) bool {
		_, known := surveys.leaked[graph.GoroutineID(p.Goroutine)]
		return p.Leaked && !known
	})
	surveys.mu.Unlock()
	if !news {
		return
	}
	for _, r := range annotated(surveys.read(parks, false).snapshot().Snapshot).Hangs() {
		if r.Kind == graph.Stuck && surveys.first(r.Waiters[0].Wait.Stack.Site()) {
			r.Cause = "which the garbage collector has proved that nothing can reach"
			reports.submit(r)
		}
	}
}

func (l *surveyLog) first(site graph.Frame) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := !l.reported[site]
	l.reported[site] = true
	return first
}

// prove first lets go of the locks that are held and awaited: the tracker's references would hide a leak.
func prove() (parks []seam.Park, asleep bool) {
	for i := range shards {
		shards[i].sweep(true)
		shards[i].weakenWaits()
	}
	return host.Parks(true)
}

//go:norace
func (s *shard) weakenWaits() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for place := s.waits.following(); place != nil; place = place.following() {
		if w := place.value; w.lock.kind() == refSync {
			w.lock = w.lock.node().weakRef()
		}
	}
}

func (l *surveyLog) take(proving bool) *survey {
	switch {
	case host == nil:
		return l.read(nil, false)
	case proving:
		return l.read(prove())
	}
	return l.read(host.Parks(false))
}

// read adds the stacks to what the runtime has said of the goroutines.
func (l *surveyLog) read(parks []seam.Park, asleep bool) *survey {
	start := sys.Now()
	v := &survey{Survey: graph.Survey{Time: sys.Time(), Dump: allStacks(), Asleep: asleep}}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil {
		l.leaked, l.reported = map[graph.GoroutineID]await{}, map[graph.Frame]bool{}
	}
	l.latest, l.affordable = v, uptime()+surveyShare*(sys.Now()-start)
	for _, p := range parks {
		g := graph.Surveyed{ID: graph.GoroutineID(p.Goroutine), Test: p.Test, IsTest: p.IsTest, Since: p.Since, Timer: p.Timer}
		if _, known := l.leaked[g.ID]; p.Since != 0 {
			g.For, g.Leaked = time.Duration(max(start-p.Since, 1)), p.Leaked || known
		}
		for _, address := range p.Objects {
			g.Objects = append(g.Objects, uint64(address))
		}
		v.Goroutines = append(v.Goroutines, g)
	}
	v.live = parseStacks(v.Dump)
	surveyed := v.Index()
	for id, g := range v.live {
		a, waits := awaitOf(g, surveyed[graph.GoroutineID(id)])
		if waits {
			v.awaits = append(v.awaits, a)
		}
		if a.Leaked {
			l.leaked[a.ID] = a
		}
	}
	return v
}

func (l *surveyLog) leaks() []await {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.leaked))
}

// waitStates describes the waits by the runtime's words for them.
var waitStates = map[string]await{
	"chan send":               {object: "the send", kind: graph.Signal},
	"chan send (nil chan)":    {object: "the send on a nil channel", kind: graph.Signal},
	"chan receive":            {object: "the receive", kind: graph.Signal, idles: true},
	"chan receive (nil chan)": {object: "the receive from a nil channel", kind: graph.Signal, idles: true},
	"select":                  {object: "the select", kind: graph.Signal, idles: true},
	"select (no cases)":       {object: "the select without cases", kind: graph.Signal, idles: true},
	"sync.Cond.Wait":          {object: "the Cond", kind: graph.Signal, idles: true},
	"sync.WaitGroup.Wait":     {object: "the WaitGroup", kind: graph.WaitGroup},
}

func awaitOf(g liveGoroutine, known graph.Surveyed) (a await, waits bool) {
	state := strings.TrimSuffix(g.State, " (leaked)")
	a, waits = waitStates[state]
	if a.Surveyed, a.ID = known, graph.GoroutineID(g.ID); !waits {
		return a, a.Leaked
	}
	a.stack = g.stack()
	// These are the ways to say "for ever".
	deliberate := state == "select (no cases)" || state == "chan receive (nil chan)" || g.ID == 1 && state == "chan receive"
	framework := strings.HasPrefix(a.stack.Site().Func, "testing.")
	a.idles = framework || a.idles && !a.IsTest && (deliberate || !a.Leaked)
	return a, true
}

func (v *survey) snapshot() *snapshot {
	p := snapshotOf(sampleAll())
	idle := p.addAwaits(v.awaits)
	p.Survey, p.Idle = &v.Survey, idle
	for i := range p.Goroutines {
		g := &p.Goroutines[i]
		if now, ok := v.live[int64(g.ID)]; ok && g.Wait == nil {
			g.State, g.Stack = now.State, now.stack()
		} else if g.Wait == nil && g.ID > 0 && host != nil {
			g.Exited = !lives(int64(g.ID))
		}
	}
	return p
}

//go:norace
func lives(id int64) bool {
	s := shardOf(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.records.get(key{uint64(id)})
	return g == nil || g.mayRun()
}

// firstAwaitID keeps the objects of awaits apart from the tracked locks.
const firstAwaitID = 1 << 48

// addAwaits adds the waits that are not idle, with one object for each line, and
// counts the others. A goroutine that holds a lock is never idle.
func (p *snapshot) addAwaits(awaits []await) (idle int) {
	type place struct {
		graph.Frame
		leaked bool
	}
	ids, abandoned := map[place]graph.LockID{}, map[graph.LockID]bool{}
	var added []graph.Goroutine
	for _, a := range slices.SortedFunc(slices.Values(awaits), func(a, b await) int { return cmp.Compare(a.ID, b.ID) }) {
		i, listed := p.place[a.ID]
		switch {
		case listed && p.Goroutines[i].Wait != nil:
			abandoned[p.Goroutines[i].Wait.Lock] = abandoned[p.Goroutines[i].Wait.Lock] || a.Leaked
			continue
		case a.object == "" || a.idles && !listed:
			idle++
			continue
		}
		at := place{a.stack.Site(), a.Leaked}
		if ids[at] == 0 {
			ids[at] = firstAwaitID + graph.LockID(len(ids))
			p.Locks = append(p.Locks, graph.Lock{ID: ids[at], Kind: a.kind, Name: a.object + " at " + at.Short(), Open: !a.Leaked})
		}
		wait := &graph.Wait{Lock: ids[at], Stack: a.stack, For: a.For}
		switch {
		case listed:
			p.Goroutines[i].Wait = wait
		case a.IsTest: // It stands for no other.
			p.Goroutines = append(p.Goroutines, graph.Goroutine{ID: a.ID, Wait: wait})
		default:
			added = append(added, graph.Goroutine{ID: a.ID, Wait: wait})
		}
	}
	p.Goroutines = append(p.Goroutines, graph.Group(added)...)
	for i, l := range p.Locks {
		if abandoned[l.ID] {
			p.Locks[i].Abandoned, p.Locks[i].HandedOff = true, false
		}
	}
	return idle
}
