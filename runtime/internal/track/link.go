package track

// A link is a place in a circular list, or the list's head, which has no value.
// The zero value is an empty list, or a place in none.
type link[V any] struct {
	prev, next *link[V]
	value      *V
}

// push adds a value, at its place, to the end of the list.
//
//go:norace
func (l *link[V]) push(place *link[V], value *V) {
	if l.next == nil {
		l.prev, l.next = l, l
	}
	place.prev, place.next, place.value = l.prev, l, value
	place.prev.next, l.prev = place, place
}

// following returns the place after this one, or the first after a head, or nil
// at the end.
//
//go:norace
func (l *link[V]) following() *link[V] {
	if next := l.next; next != nil && next.value != nil {
		return next
	}
	return nil
}

// unlink takes a place out of its list, if it is in one.
//
//go:norace
func (l *link[V]) unlink() {
	if l.next != nil {
		l.prev.next, l.next.prev = l.next, l.prev
		l.prev, l.next = nil, nil
	}
}

// absorb moves all of another list to the end of this one.
//
//go:norace
func (l *link[V]) absorb(other *link[V]) {
	if other.following() == nil {
		return
	}
	if l.next == nil {
		l.prev, l.next = l, l
	}
	first, last := other.next, other.prev
	first.prev, l.prev.next = l.prev, first
	last.next, l.prev = l, last
	other.prev, other.next = nil, nil
}
