package summary

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/gob"
	"errors"
	"maps"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// wire is a unit in sections that are decoded one by one. Under go vet every
// package reads the units of all its dependencies, and needs little of most.
// Maps are sorted, since drivers want equal facts to have equal bytes.
type wire struct {
	Std       bool
	Module    string
	Classes   []entry[ident.Class, Use]
	Lists     section // without the pending calls
	Tables    section
	Pending   section
	Slots     []ident.Class            // that the pending calls go through
	Summaries []entry[FuncID, section] // each a run of summaries, by its first
}

// A section is a compressed value, or empty for the zero value.
type section []byte

type tables struct {
	Flows  []entry[FuncID, *Flow]
	Types  []entry[ident.TypeID, *Type]
	Fields []entry[ident.Class, Traits]
}

type entry[K comparable, V any] struct {
	Key   K
	Value V
}

// summariesPerSection weighs the cost of starting a decoder against that of
// decoding what is not asked for.
const summariesPerSection = 48

// A packer makes sections, and keeps the first error.
type packer struct {
	zip *flate.Writer
	err error
}

func pack[T any](p *packer, value T) section {
	var buf bytes.Buffer
	p.zip.Reset(&buf)
	p.err = errors.Join(p.err, gob.NewEncoder(p.zip).Encode(value), p.zip.Close())
	return buf.Bytes()
}

func unpack[T any](s section) (value T, err error) {
	if len(s) > 0 {
		err = gob.NewDecoder(flate.NewReader(bytes.NewReader(s))).Decode(&value)
	}
	return value, err
}

func encodeUnit(u *Unit) ([]byte, error) {
	zip, err := flate.NewWriter(nil, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	p := &packer{zip: zip}
	w := wire{Std: u.Std, Module: u.Module, Classes: entries(u.Classes, ident.Class.Compare), Slots: slotsOf(u.Pending)}
	w.Tables = pack(p, tables{entries(u.Flows, FuncID.Compare), entries(u.Types, compareTypes), entries(u.Fields, ident.Class.Compare)})
	if lists := (Lists{Bindings: u.Bindings, Edges: u.Edges, Orders: u.Orders}); len(u.Bindings)+len(u.Edges)+len(u.Orders) > 0 {
		w.Lists = pack(p, lists)
	}
	if len(u.Pending) > 0 {
		w.Pending = pack(p, u.Pending)
	}
	for run := range slices.Chunk(entries(u.Summaries, FuncID.Compare), summariesPerSection) {
		w.Summaries = append(w.Summaries, entry[FuncID, section]{run[0].Key, pack(p, run)})
	}
	var buf bytes.Buffer
	err = errors.Join(p.err, gob.NewEncoder(&buf).Encode(w))
	return buf.Bytes(), err
}

func decodeUnit(path string, data []byte) (*Unit, error) {
	var w wire
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&w); err != nil {
		return nil, err
	}
	lists, err := unpack[Lists](w.Lists)
	return &Unit{Path: path, Std: w.Std, Module: w.Module, Classes: table(w.Classes), Lists: lists, shelf: newShelf(&w)}, err
}

func slotsOf(calls []Effect) (slots []ident.Class) {
	for i := range calls {
		slot, _ := calls[i].Target.Path.Slot()
		slots = append(slots, slot)
	}
	slices.SortFunc(slots, ident.Class.Compare)
	return slices.Compact(slots)
}

func entries[K comparable, V any](m map[K]V, compare func(K, K) int) (list []entry[K, V]) {
	for _, key := range slices.SortedFunc(maps.Keys(m), compare) {
		list = append(list, entry[K, V]{key, m[key]})
	}
	return list
}

func table[K comparable, V any](list []entry[K, V]) map[K]V {
	m := make(map[K]V, len(list))
	for _, e := range list {
		m[e.Key] = e.Value
	}
	return m
}

func compareTypes(a, b ident.TypeID) int { return ident.Class(a).Compare(ident.Class(b)) }

// Compare orders functions by package, type and name.
func (id FuncID) Compare(other FuncID) int {
	return cmp.Or(compareTypes(id.Type, other.Type), cmp.Compare(id.Name, other.Name))
}
