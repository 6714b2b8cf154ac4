package page

import (
	"fmt"
	"hash/fnv"
	"strconv"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A scope gives elements ids that follow from what they show, and not from their place
// or from times that tick. A refresh keeps an element whose id stays, and with it the
// reader's focus, open stacks and scroll position.
type scope struct {
	id string
	// given counts the uses of each id on the page.
	given map[string]int
}

func newScope() scope { return scope{given: map[string]int{}} }

// child returns the scope of an element within this one.
func (s scope) child(identity ...any) scope {
	id := "e" + digest(s.id, identity)
	if s.given[id]++; s.given[id] > 1 {
		id += "-" + strconv.Itoa(s.given[id])
	}
	return scope{id, s.given}
}

// identify leaves out who takes a step: a group's first goroutine changes.
func (s scope) identify(steps []step) {
	for i, each := range steps {
		steps[i].ID = s.child(each.Lock, each.Waiting, each.Stack).id
	}
}

func digest(values ...any) string {
	h := fnv.New64a()
	fmt.Fprintln(h, values...)
	return strconv.FormatUint(h.Sum64(), 36)
}

// lockKey identifies a lock from one snapshot to the next. Each survey numbers its
// channels and groups afresh, and names them by their line.
func lockKey(l graph.Lock) string {
	if l.Kind.Signalled() {
		return fmt.Sprint(l.Name, l.Open)
	}
	return strconv.FormatUint(uint64(l.ID), 10)
}
