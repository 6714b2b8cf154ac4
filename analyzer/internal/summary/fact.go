package summary

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/gob"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Fact carries a package's unit and those of its dependencies, because go
// vet shows a package the facts of its direct imports only. Units of the
// standard library are not passed on.
type Fact struct{ Parcels []*Parcel }

// AFact marks the type as a fact.
func (*Fact) AFact() {}

func (f *Fact) String() string { return fmt.Sprintf("%d units", len(f.Parcels)) }

// A Parcel is a unit in transit. It is encoded at most once, however often it
// is passed on, and decoded only if it is opened.
type Parcel struct {
	path string
	mu   sync.Mutex
	unit *Unit
	data []byte
}

// Wrap returns a parcel with u in it.
func Wrap(u *Unit) *Parcel { return &Parcel{path: u.Path, unit: u} }

// Path returns the import path of the parcel's package.
func (p *Parcel) Path() string { return p.path }

// Open returns the unit.
func (p *Parcel) Open() (*Unit, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unit == nil {
		var w wire
		if err := gob.NewDecoder(flate.NewReader(bytes.NewReader(p.data))).Decode(&w); err != nil {
			return nil, fmt.Errorf("decoding the facts of %s: %w", p.path, err)
		}
		p.unit = w.unit(p.path)
	}
	return p.unit, nil
}

// GobEncode returns the path, a zero byte and the compressed unit.
func (p *Parcel) GobEncode() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.data == nil {
		var buf bytes.Buffer
		z, err := flate.NewWriter(&buf, flate.BestSpeed)
		if err == nil {
			err = cmp.Or(gob.NewEncoder(z).Encode(wireOf(p.unit)), z.Close())
		}
		if err != nil {
			return nil, fmt.Errorf("encoding the facts of %s: %w", p.path, err)
		}
		p.data = buf.Bytes()
	}
	return slices.Concat([]byte(p.path), []byte{0}, p.data), nil
}

// GobDecode is the inverse of [Parcel.GobEncode].
func (p *Parcel) GobDecode(data []byte) error {
	path, rest, _ := bytes.Cut(data, []byte{0})
	p.path, p.data = string(path), slices.Clone(rest)
	return nil
}

// wire is a unit with its maps sorted, since drivers want equal facts to have
// equal bytes.
type wire struct {
	Std       bool
	Summaries []entry[FuncID, *Summary]
	Flows     []entry[FuncID, *Flow]
	Types     []entry[ident.TypeID, *Type]
	Fields    []entry[ident.Class, Traits]
	Classes   []entry[ident.Class, Use]
	Lists     Lists
}

type entry[K comparable, V any] struct {
	Key   K
	Value V
}

func wireOf(u *Unit) wire {
	return wire{
		u.Std, entries(u.Summaries, FuncID.Compare), entries(u.Flows, FuncID.Compare), entries(u.Types, compareTypes),
		entries(u.Fields, ident.Class.Compare), entries(u.Classes, ident.Class.Compare), u.Lists,
	}
}

func (w wire) unit(path string) *Unit {
	return &Unit{path, w.Std, table(w.Summaries), table(w.Flows), table(w.Types), table(w.Fields), table(w.Classes), w.Lists}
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
