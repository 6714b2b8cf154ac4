package graph

// A Partition sorts values into disjoint sets, each known by one member, its
// leader: a union-find forest. It maps a value to one nearer to its leader, so
// in an empty Partition every value is alone.
type Partition[T comparable] map[T]T

// Find returns the leader of x's set.
func (p Partition[T]) Find(x T) T {
	for {
		parent, ok := p[x]
		if !ok {
			return x
		}
		if grandparent, ok := p[parent]; ok {
			p[x], parent = grandparent, grandparent
		}
		x = parent
	}
}

// Union merges the set of b into that of a, whose leader stays.
func (p Partition[T]) Union(a, b T) {
	if a, b = p.Find(a), p.Find(b); a != b {
		p[b] = a
	}
}
