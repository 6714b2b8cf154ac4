// Package wire encodes records so that parts can be decoded on demand.
//
// A record is a graph, not a tree: the chains of calls in a package share their
// tails, and a few thousand paths stand in a million places. encoding/gob would
// write each of them out wherever it stands. Here an encoding is a heap. Each
// string, each value behind a pointer and each [Lazy] is written once, and is
// referred to by its offset:
//
//	type Trace struct { Text string; Next *Trace }
//	lock := &Trace{"mu.Lock", nil}
//	[]*Trace{{"get", lock}, {"put", lock}}
//
//	offset  1          9      11     15      17     21       23
//	        "mu.Lock"  {1 0}  "get"  {11 9}  "put"  {17 9}   [15 21]
//
// Decoding follows the offsets, keeps what was shared shared, and stops at a
// Lazy until its value is asked for. There are no field names or versions: an
// encoding is good only for the program that wrote it.
package wire

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"sync"
)

// A Codec encodes booleans, integers, strings, pointers without cycles, slices,
// maps, the exported fields of structs, [Lazy] values, and the types of its
// [Interned] options. It is safe for concurrent use.
type Codec[T any] struct{ root *coder }

// New returns the codec of T. It panics if T has a part that it cannot encode.
func New[T any](options ...Option) Codec[T] {
	c := compiler{coders: map[reflect.Type]*coder{}, options: options}
	return Codec[T]{c.coder(reflect.TypeFor[*T]())}
}

// Encode returns the same bytes for values that are equal and share alike.
func (c Codec[T]) Encode(value *T) []byte {
	e := encoder{heap: []byte{0}, strings: map[string]int{}, shared: map[any]int{}}
	c.root.encode(&e, reflect.ValueOf(value))
	root := len(e.heap)
	return binary.LittleEndian.AppendUint64(append(e.heap, e.stack...), uint64(root))
}

// Decode returns the value that data encodes, and keeps data for its lazy parts.
// Damage is not always noticed here: [Lazy.Get] panics on what it meets.
func (c Codec[T]) Decode(data []byte) (value *T, err error) {
	defer func() {
		if r := recover(); r != nil {
			value, err = nil, fmt.Errorf("damaged encoding: %v", r)
		}
	}()
	d := &decoder{heap: data, shared: map[int]reflect.Value{}}
	d.at = int(binary.LittleEndian.Uint64(data[len(data)-8:]))
	if c.root.decode(d, reflect.ValueOf(&value).Elem()); value == nil {
		panic("no value")
	}
	return value, nil
}

// An encoder builds each value on its stack, and moves the shared ones to its heap.
type encoder struct {
	heap, stack []byte
	strings     map[string]int
	shared      map[any]int // by pointer or interned value
}

func (e *encoder) int64(n int64) { e.stack = binary.AppendVarint(e.stack, n) }

func (e *encoder) int(n int) { e.int64(int64(n)) }

// spill puts v on the heap, and returns its offset.
func (e *encoder) spill(c *coder, v reflect.Value) (offset int) {
	start := len(e.stack)
	c.encode(e, v)
	offset = len(e.heap)
	e.heap, e.stack = append(e.heap, e.stack[start:]...), e.stack[:start]
	return offset
}

// share refers to the value that key stands for, which is spilled only once.
func (e *encoder) share(key reflect.Value, c *coder, value func(reflect.Value) reflect.Value) {
	if key.IsZero() {
		e.int(0)
		return
	}
	id := key.Interface()
	offset, seen := e.shared[id]
	if !seen {
		offset = e.spill(c, value(key))
		e.shared[id] = offset
	}
	e.int(offset)
}

type decoder struct {
	mu     sync.Mutex // taken by lazy values
	heap   []byte
	at     int
	shared map[int]reflect.Value // by offset
}

func (d *decoder) int() int { return int(d.int64()) }

func (d *decoder) int64() int64 {
	n, size := binary.Varint(d.heap[d.at:])
	if size <= 0 {
		panic("bad number")
	}
	d.at += size
	return n
}

// length reads the number of elements that follow, each of at least a byte.
func (d *decoder) length() int {
	n := d.int()
	if n < 0 || n > len(d.heap)-d.at {
		panic("bad length")
	}
	return n
}

// offset reads a reference. They all lead backward, so decoding ends.
func (d *decoder) offset() int {
	offset := d.int()
	if offset < 0 || offset >= d.at {
		panic("bad offset")
	}
	return offset
}

// share sets v to the value referred to, which read makes only once.
func (d *decoder) share(v reflect.Value, read func(*decoder) reflect.Value) {
	offset := d.offset()
	if offset == 0 {
		return
	}
	value, seen := d.shared[offset]
	if !seen {
		back := d.at
		d.at = offset
		value = read(d)
		d.at, d.shared[offset] = back, value
	}
	v.Set(value)
}
