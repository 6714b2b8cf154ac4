package track

// An index is a hash map that the race detector does not see into, as it does
// into Go's own. It shrinks as well as grows. The zero value is empty.
type index[V any] struct {
	chains []*entry[V]
	count  int
}

type key [2]uint64

type entry[V any] struct {
	key   key
	value *V
	next  *entry[V]
}

const minChains = 8

//go:norace
func (x *index[V]) chain(k key) **entry[V] {
	return &x.chains[mix(mix(0, k[0]), k[1])>>32&uint64(len(x.chains)-1)]
}

// get returns the value under a key, or nil.
//
//go:norace
func (x *index[V]) get(k key) *V {
	if x.count == 0 {
		return nil
	}
	for e := *x.chain(k); e != nil; e = e.next {
		if e.key[0] == k[0] && e.key[1] == k[1] {
			return e.value
		}
	}
	return nil
}

// add stores a value under a key that is not yet in use.
//
//go:norace
func (x *index[V]) add(k key, value *V) {
	if x.count == len(x.chains) {
		x.resize(max(2*x.count, minChains))
	}
	chain := x.chain(k)
	*chain = &entry[V]{k, value, *chain}
	x.count++
}

// remove deletes a key if it is there.
//
//go:norace
func (x *index[V]) remove(k key) {
	if x.count == 0 {
		return
	}
	for link := x.chain(k); *link != nil; link = &(*link).next {
		if e := *link; e.key[0] == k[0] && e.key[1] == k[1] {
			*link = e.next
			x.count--
			break
		}
	}
	if len(x.chains) > minChains && x.count < len(x.chains)/8 {
		x.resize(len(x.chains) / 2)
	}
}

//go:norace
func (x *index[V]) resize(size int) {
	old := x.chains
	x.chains = make([]*entry[V], size)
	for _, e := range old {
		for e != nil {
			chain, next := x.chain(e.key), e.next
			e.next, *chain = *chain, e
			e = next
		}
	}
}

// values returns every value, in a slice of the caller's own.
//
//go:norace
func (x *index[V]) values() []*V {
	values := make([]*V, 0, x.count)
	for _, e := range x.chains {
		for ; e != nil; e = e.next {
			values = append(values, e.value)
		}
	}
	return values
}
