package track

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Recycled says that a value has been put in a sync.Pool. Whoever gets it has a
// new object, so its locks lose their place in the order.
//
//go:norace
func Recycled(value any) {
	words := (*[2]unsafe.Pointer)(unsafe.Pointer(&value))
	for _, l := range layoutOf(words[0], value).locks {
		if words[1] == nil {
			return
		}
		if n := (Ref{unsafe.Add(words[1], l)}).known(); n != nil {
			order.renew(n)
		}
	}
}

// A layout says where the locks are in what a pointer of one type points to.
type layout struct {
	typ unsafe.Pointer
	// locks has each one's offset, plus its kind of Ref.
	locks []uintptr
	next  *layout
}

// layouts is a cache by type, without a mutex: a lost entry is only made again.
var layouts [256]*layout

//go:norace
func layoutOf(typ unsafe.Pointer, value any) *layout {
	chain := &layouts[uintptr(typ)/32%uintptr(len(layouts))]
	for l := *chain; l != nil; l = l.next {
		if l.typ == typ {
			return l
		}
	}
	l := &layout{typ: typ, next: *chain}
	if t := reflect.TypeOf(value); t != nil && t.Kind() == reflect.Pointer {
		l.locks = locksIn(t.Elem())
	}
	sys.Fence()
	*chain = l
	return l
}

func locksIn(t reflect.Type) (locks []uintptr) {
	switch {
	case t == reflect.TypeFor[sync.Mutex](), t == reflect.TypeFor[sync.RWMutex]():
		return []uintptr{refSync}
	case t == reflect.TypeFor[Lock]():
		return []uintptr{refLock}
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			locks = appendShifted(locks, locksIn(f.Type), f.Offset)
		}
	case t.Kind() == reflect.Array:
		each := locksIn(t.Elem())
		for i := 0; i < t.Len() && len(each) > 0; i++ {
			locks = appendShifted(locks, each, uintptr(i)*t.Elem().Size())
		}
	}
	return locks
}

func appendShifted(to, offsets []uintptr, by uintptr) []uintptr {
	for _, offset := range offsets {
		to = append(to, offset+by)
	}
	return to
}
