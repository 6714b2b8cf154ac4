package summary

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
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
		unit, err := decodeUnit(p.path, p.data)
		if err != nil {
			return nil, fmt.Errorf("decoding the facts of %s: %w", p.path, err)
		}
		p.unit = unit
	}
	return p.unit, nil
}

// GobEncode returns the path, a zero byte and the encoded unit.
func (p *Parcel) GobEncode() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.data == nil {
		data, err := encodeUnit(p.unit)
		if err != nil {
			return nil, fmt.Errorf("encoding the facts of %s: %w", p.path, err)
		}
		p.data = data
	}
	return slices.Concat([]byte(p.path), []byte{0}, p.data), nil
}

// GobDecode is the inverse of [Parcel.GobEncode].
func (p *Parcel) GobDecode(data []byte) error {
	path, rest, _ := bytes.Cut(data, []byte{0})
	p.path, p.data = string(path), slices.Clone(rest)
	return nil
}
