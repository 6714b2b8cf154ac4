package wire

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"
)

// A Lazy is a value that is decoded when it is first asked for. The zero Lazy
// holds the zero T.
type Lazy[T any] struct{ get func() T }

// Of returns a Lazy that holds value.
func Of[T any](value T) Lazy[T] { return Lazy[T]{func() T { return value }} }

// Get returns the value. It is safe for concurrent use.
func (l Lazy[T]) Get() (value T) {
	if l.get != nil {
		value = l.get()
	}
	return value
}

type lazy interface{ coder(*compiler) coder }

func (*Lazy[T]) coder(c *compiler) coder {
	elem := c.coder(reflect.TypeFor[T]())
	return coder{func(e *encoder, v reflect.Value) {
		offset := 0
		if l := v.Interface().(Lazy[T]); l.get != nil {
			offset = e.spill(elem, reflect.ValueOf(new(l.get())).Elem())
		}
		e.int(offset)
	}, func(d *decoder, v reflect.Value) {
		if offset := d.offset(); offset != 0 {
			v.Addr().Interface().(*Lazy[T]).get = sync.OnceValue(func() (value T) {
				d.mu.Lock()
				defer d.mu.Unlock()
				d.at = offset
				elem.decode(d, reflect.ValueOf(&value).Elem())
				return value
			})
		}
	}}
}

// A Table is a map whose values are decoded one by one. The zero Table is empty.
type Table[K comparable, V any] struct{ Entries Lazy[map[K]Lazy[V]] }

// Get returns the value of key, or the zero V.
func (t Table[K, V]) Get(key K) V { return t.Entries.Get()[key].Get() }

// Set gives key a value, in a table that is being built.
func (t *Table[K, V]) Set(key K, value V) {
	if t.Entries.get == nil {
		t.Entries = Of(map[K]Lazy[V]{})
	}
	t.Entries.Get()[key] = Of(value)
}

// Keys returns the keys in order, without decoding their values.
func (t Table[K, V]) Keys() []K {
	return slices.SortedFunc(maps.Keys(t.Entries.Get()), func(a, b K) int { return compare(reflect.ValueOf(a), reflect.ValueOf(b)) })
}

// All iterates over the entries in the order of their keys.
func (t Table[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range t.Keys() {
			if !yield(key, t.Get(key)) {
				return
			}
		}
	}
}
