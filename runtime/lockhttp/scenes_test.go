package lockhttp_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func at(file string, line int) graph.Stack {
	return graph.Stack{
		{Func: "example.com/pottery/kiln.(*Kiln).Fire", File: "/src/pottery/kiln/" + file, Line: line},
		{Func: "net/http.HandlerFunc.ServeHTTP", File: "/go/src/net/http/server.go", Line: 2286},
	}
}

func quiet() graph.Snapshot {
	return graph.Snapshot{Version: graph.Version, Program: "pottery", PID: 4242, Time: time.Unix(1e9, 0).UTC(), StallAfter: 30 * time.Second}
}

// ringOf is a deadlock of one goroutine for each name, which holds that lock
// and waits for the next.
func ringOf(names ...string) graph.Snapshot {
	s := quiet()
	for i, name := range names {
		id, next := graph.LockID(i+1), graph.LockID((i+1)%len(names)+1)
		held, wanted := at("kiln.go", 10*i+10), at("kiln.go", 10*i+11)
		s.Locks = append(s.Locks, graph.Lock{ID: id, Kind: graph.Mutex, Name: name})
		s.Edges = append(s.Edges, graph.Edge{From: id, To: next, FromStack: held, ToStack: wanted})
		s.Goroutines = append(s.Goroutines, graph.Goroutine{
			ID: graph.GoroutineID(i + 7), Holds: []graph.Hold{{Lock: id, Stack: held}},
			Wait: &graph.Wait{Lock: next, Stack: wanted, For: time.Minute},
		})
	}
	s.Reports = s.Deadlocks()
	return s
}

// crowd adds goroutines that wait for lock 1 at three sites, the first held of
// them with a lock of their own.
func crowd(s graph.Snapshot, waiters, held int) graph.Snapshot {
	stacks := []graph.Stack{at("order.go", 40), at("order.go", 73), at("status.go", 18), at("session.go", 99)}
	for i := range waiters {
		g := graph.Goroutine{ID: graph.GoroutineID(1000 + i), Wait: &graph.Wait{Lock: 1, Stack: stacks[i%3], For: time.Duration(i+1) * 100 * time.Microsecond}}
		if id := graph.LockID(1000 + i); i < held {
			s.Locks = append(s.Locks, graph.Lock{ID: id, Kind: graph.Mutex})
			g.Holds = []graph.Hold{{Lock: id, Stack: stacks[3]}}
		}
		s.Goroutines = append(s.Goroutines, g)
	}
	return s
}

// stalled has a lock whose holder is stuck on a channel, and a pool that has run dry.
func stalled() graph.Snapshot {
	s := quiet()
	s.Locks = []graph.Lock{
		{ID: 1, Kind: graph.RWMutex, Name: "shelf"},
		{ID: 2, Kind: graph.Pool, Name: "glaze", Bulkhead: "workshop", Capacity: 2, InUse: 2},
		{ID: 3, Kind: graph.Pool, Name: "wheels", Capacity: 8},
	}
	permit := []graph.Hold{{Lock: 2, Stack: at("glaze.go", 31)}}
	s.Goroutines = []graph.Goroutine{
		{ID: 1, Holds: []graph.Hold{{Lock: 1, Stack: at("shelf.go", 12)}}, State: "chan send", Stack: at("shelf.go", 15)},
		{ID: 2, Wait: &graph.Wait{Lock: 1, Mode: graph.Shared, Stack: at("shelf.go", 40), For: 95 * time.Second}},
		{ID: 3, Holds: permit},
		{ID: 4, Holds: permit},
		{ID: 5, Wait: &graph.Wait{Lock: 2, Stack: at("paint.go", 8), For: 41 * time.Second}},
	}
	s.Reports = s.Stalls(s.StallAfter)
	s.Goroutines[0].State, s.Goroutines[0].Stack = "", nil
	return s
}

func queuedWriter() graph.Snapshot {
	s := quiet()
	s.Locks = []graph.Lock{{ID: 1, Kind: graph.RWMutex, Name: "shelf"}}
	s.Goroutines = []graph.Goroutine{
		{ID: 1, Holds: []graph.Hold{{Lock: 1, Mode: graph.Shared, Stack: at("shelf.go", 12)}}, Wait: &graph.Wait{Lock: 1, Mode: graph.Shared, Stack: at("shelf.go", 13)}},
		{ID: 2, Wait: &graph.Wait{Lock: 1, Stack: at("shelf.go", 40)}},
	}
	return s
}

// predicted has a cycle in its order graph that has not hung.
func predicted(names ...string) graph.Snapshot {
	s := ringOf(names...)
	s.Goroutines, s.Reports = nil, nil
	return s
}

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// stallOn is a stall of one lock.
func stallOn(name string) graph.Snapshot {
	s := stalled()
	s.Locks, s.Goroutines, s.Reports = s.Locks[:1], s.Goroutines[:2], nil
	s.Locks[0].Name = name
	return s
}

// surveyed has a send that is proved endless, an older wait that is not, and idle workers.
func surveyed() graph.Snapshot {
	s := quiet()
	s.Survey, s.Idle = &graph.Survey{Time: s.Time}, 40
	s.Locks = []graph.Lock{{ID: 1, Kind: graph.WaitGroup, Name: "the WaitGroup at batch.go:9", Open: true}, {ID: 2, Kind: graph.Signal, Name: "the send at belt.go:21"}}
	s.Goroutines = []graph.Goroutine{
		{ID: 1, Wait: &graph.Wait{Lock: 1, Stack: at("batch.go", 9), For: time.Hour}},
		{ID: 2, More: 6, Wait: &graph.Wait{Lock: 2, Stack: at("belt.go", 21), For: time.Minute}},
	}
	return s
}

// withOrders adds a chain of that many orders.
func withOrders(s graph.Snapshot, n int) graph.Snapshot {
	const first = 50000
	for i, name := range numbered("shelf", n+1) {
		id := graph.LockID(first + i)
		if s.Locks = append(s.Locks, graph.Lock{ID: id, Kind: graph.Mutex, Name: name}); i > 0 {
			s.Edges = append(s.Edges, graph.Edge{From: id - 1, To: id, FromStack: at("rack.go", 2*i), ToStack: at("rack.go", 2*i+1)})
		}
	}
	return s
}

// together puts scenes in one program. The first keeps its numbers and its reports.
func together(scenes ...graph.Snapshot) graph.Snapshot {
	all := quiet()
	all.Reports = scenes[0].Reports
	offset := graph.LockID(0)
	for _, s := range scenes {
		for _, l := range s.Locks {
			l.ID += offset
			all.Locks = append(all.Locks, l)
		}
		for _, e := range s.Edges {
			e.From, e.To = e.From+offset, e.To+offset
			all.Edges = append(all.Edges, e)
		}
		for _, g := range s.Goroutines {
			all.Goroutines = append(all.Goroutines, renumbered(g, offset))
		}
		for _, l := range all.Locks {
			offset = max(offset, l.ID+100)
		}
	}
	return all
}

func renumbered(g graph.Goroutine, offset graph.LockID) graph.Goroutine {
	g.ID, g.Holds = g.ID+graph.GoroutineID(offset), slices.Clone(g.Holds)
	for i := range g.Holds {
		g.Holds[i].Lock += offset
	}
	if g.Wait != nil {
		g.Wait = new(*g.Wait)
		g.Wait.Lock += offset
	}
	return g
}
