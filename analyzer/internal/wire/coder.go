package wire

import (
	"cmp"
	"reflect"
	"slices"
)

// A coder encodes and decodes one type. It decodes into a zero value.
type coder struct {
	encode func(*encoder, reflect.Value)
	decode func(*decoder, reflect.Value)
}

type compiler struct {
	coders  map[reflect.Type]*coder
	options []Option
}

// An Option tells a codec of a type that it cannot see into.
type Option struct {
	of   reflect.Type
	make func(*compiler) coder
}

// Interned encodes each distinct T once, as the parts from which join makes it again.
func Interned[T comparable, Parts any](split func(T) Parts, join func(Parts) T) Option {
	return Option{reflect.TypeFor[T](), func(c *compiler) coder {
		parts := c.coder(reflect.TypeFor[Parts]())
		apart := func(v reflect.Value) reflect.Value { return reflect.ValueOf(split(v.Interface().(T))) }
		read := func(d *decoder) reflect.Value {
			var p Parts
			parts.decode(d, reflect.ValueOf(&p).Elem())
			return reflect.ValueOf(join(p))
		}
		return coder{
			func(e *encoder, v reflect.Value) { e.share(v, parts, apart) },
			func(d *decoder, v reflect.Value) { d.share(v, read) },
		}
	}}
}

func (c *compiler) coder(t reflect.Type) *coder {
	if c.coders[t] == nil {
		c.coders[t] = new(coder) // a recursive type finds itself here
		*c.coders[t] = c.compile(t)
	}
	return c.coders[t]
}

func (c *compiler) compile(t reflect.Type) coder {
	if i := slices.IndexFunc(c.options, func(o Option) bool { return o.of == t }); i >= 0 {
		return c.options[i].make(c)
	}
	if l, ok := reflect.New(t).Interface().(lazy); ok {
		return l.coder(c)
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return coder{encodeBool, func(d *decoder, v reflect.Value) { v.SetBool(d.int() != 0) }}
	case zero.CanInt():
		return coder{func(e *encoder, v reflect.Value) { e.int64(v.Int()) }, func(d *decoder, v reflect.Value) { v.SetInt(d.int64()) }}
	case zero.CanUint():
		return coder{encodeUint, decodeUint}
	case t.Kind() == reflect.String:
		return coder{encodeString, decodeString}
	case t.Kind() == reflect.Pointer:
		return pointerCoder(t, c.coder(t.Elem()))
	case t.Kind() == reflect.Slice:
		return sliceCoder(c.coder(t.Elem()))
	case t.Kind() == reflect.Map:
		return mapCoder(t, c.coder(t.Key()), c.coder(t.Elem()))
	case t.Kind() == reflect.Struct:
		return c.structCoder(t)
	}
	panic("wire: cannot encode " + t.String())
}

func encodeBool(e *encoder, v reflect.Value) {
	if v.Bool() {
		e.int(1)
	} else {
		e.int(0)
	}
}

func encodeUint(e *encoder, v reflect.Value) { e.int64(int64(v.Uint())) }

func decodeUint(d *decoder, v reflect.Value) { v.SetUint(uint64(d.int64())) }

func encodeString(e *encoder, v reflect.Value) {
	text := v.String()
	offset, seen := e.strings[text]
	if !seen && text != "" {
		offset = e.spill(&textCoder, v)
		e.strings[text] = offset
	}
	e.int(offset)
}

var textCoder = coder{encode: func(e *encoder, v reflect.Value) {
	e.int(v.Len())
	e.stack = append(e.stack, v.String()...)
}}

func decodeString(d *decoder, v reflect.Value) {
	var text string
	d.share(reflect.ValueOf(&text).Elem(), func(d *decoder) reflect.Value {
		n := d.length()
		return reflect.ValueOf(string(d.heap[d.at : d.at+n]))
	})
	v.SetString(text)
}

func pointerCoder(t reflect.Type, elem *coder) coder {
	read := func(d *decoder) reflect.Value {
		p := reflect.New(t.Elem())
		elem.decode(d, p.Elem())
		return p
	}
	return coder{
		func(e *encoder, v reflect.Value) { e.share(v, elem, reflect.Value.Elem) },
		func(d *decoder, v reflect.Value) { d.share(v, read) },
	}
}

func sliceCoder(elem *coder) coder {
	return coder{func(e *encoder, v reflect.Value) {
		e.int(v.Len())
		for i := range v.Len() {
			elem.encode(e, v.Index(i))
		}
	}, func(d *decoder, v reflect.Value) {
		n := d.length()
		v.Grow(n)
		v.SetLen(n)
		for i := range n {
			elem.decode(d, v.Index(i))
		}
		v.SetCap(n) // so that an append by one reader is not seen by another
	}}
}

func mapCoder(t reflect.Type, key, elem *coder) coder {
	return coder{func(e *encoder, v reflect.Value) {
		e.int(v.Len())
		for _, k := range slices.SortedFunc(slices.Values(v.MapKeys()), compare) {
			key.encode(e, k)
			elem.encode(e, v.MapIndex(k))
		}
	}, func(d *decoder, v reflect.Value) {
		n := d.length()
		if n > 0 {
			v.Set(reflect.MakeMapWithSize(t, n))
		}
		for range n {
			k, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			key.decode(d, k)
			elem.decode(d, value)
			v.SetMapIndex(k, value)
		}
	}}
}

// compare orders the keys of a map: strings, integers and structs of those.
func compare(a, b reflect.Value) (order int) {
	switch {
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	}
	for i := 0; order == 0 && i < a.NumField(); i++ {
		order = compare(a.Field(i), b.Field(i))
	}
	return order
}

func (c *compiler) structCoder(t reflect.Type) coder {
	type field struct {
		index int
		*coder
	}
	var fields []field
	for i := range t.NumField() {
		if t.Field(i).IsExported() {
			fields = append(fields, field{i, c.coder(t.Field(i).Type)})
		}
	}
	if len(fields) == 0 {
		panic("wire: nothing to encode in " + t.String())
	}
	return coder{func(e *encoder, v reflect.Value) {
		for _, f := range fields {
			f.encode(e, v.Field(f.index))
		}
	}, func(d *decoder, v reflect.Value) {
		for _, f := range fields {
			f.decode(d, v.Field(f.index))
		}
	}}
}
