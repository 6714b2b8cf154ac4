package lockprom

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxPools bounds the label sets of a collector's whole life, not of one
// scrape: Prometheus pays for every series that it has ever seen.
const maxPools = 100

// maxValue bounds the characters of a label value.
const maxValue = 100

// A label identifies the series of one pool, or of several that are summed.
type label struct{ bulkhead, pool string }

type poolUse struct{ capacity, inUse, waiters int }

// labels hands out at most maxPools labels, and one for the rest.
type labels struct {
	mu    sync.Mutex
	given map[label]bool
}

// pools sums the use of the snapshot's pools by label.
func (l *labels) pools(s graph.Snapshot) map[label]poolUse {
	waiting := map[graph.LockID]int{}
	for _, g := range s.Goroutines {
		if g.Wait != nil {
			for _, lock := range g.Wait.Locks() {
				waiting[lock] += 1 + g.More
			}
		}
	}
	uses := map[label]poolUse{}
	for _, pool := range s.Locks {
		if pool.Kind == graph.Pool {
			name := l.of(pool)
			sum := uses[name]
			uses[name] = poolUse{sum.capacity + pool.Capacity, sum.inUse + pool.InUse, sum.waiters + waiting[pool.ID]}
		}
	}
	return uses
}

func (l *labels) of(pool graph.Lock) label {
	name := label{value(pool.Bulkhead), cmp.Or(value(pool.Name), "(unnamed)")}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.given[name] && len(l.given) == maxPools {
		return label{pool: "(other)"}
	}
	l.given[name] = true
	return name
}

// value makes a name into a label value, which must be UTF-8 and should be short.
// A long one ends in a checksum of the whole, so that two pools are not summed.
func value(name string) string {
	name = graph.Printable(name)
	if len([]rune(name)) <= maxValue {
		return name
	}
	return fmt.Sprintf("%.*s…%08x", maxValue-9, name, crc32.ChecksumIEEE([]byte(name)))
}
