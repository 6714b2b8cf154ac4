package ident

import (
	"encoding/binary"
	"errors"
	"unique"
)

// GobEncode writes the path out in full, since interning ends with the process.
func (p Path) GobEncode() ([]byte, error) { return p.appendTo(nil), nil }

func (p Path) appendTo(b []byte) []byte {
	root := p.Root()
	b = appendInts(b, int(root.Kind), root.Index, p.Depth())
	b = appendStrings(b, root.Pkg, root.Name)
	for _, s := range p.Steps(0) {
		f := s.Field()
		b = appendInts(b, int(s.Kind), bit(f.Embedded), bit(f.Indirect), bit(f.Inner), bit(f.Rendered))
		b = appendStrings(b, f.Owner.Pkg, f.Owner.Name, f.Name, f.Target.Pkg, f.Target.Name)
		if s.Kind == Elem {
			b = s.Key.appendTo(b)
		}
	}
	return b
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

func appendInts(b []byte, ints ...int) []byte {
	for _, n := range ints {
		b = binary.AppendVarint(b, int64(n))
	}
	return b
}

func appendStrings(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(appendInts(b, len(text)), text...)
	}
	return b
}

// GobDecode is the inverse of [Path.GobEncode].
func (p *Path) GobDecode(data []byte) error {
	r := reader{rest: data}
	*p = r.path()
	if r.short {
		return errors.New("truncated lock path")
	}
	return nil
}

type reader struct {
	rest  []byte
	short bool
}

func (r *reader) path() Path {
	kind, index, depth := r.int(), r.int(), r.int()
	p := At(Root{Kind: RootKind(kind), Index: index, Pkg: r.string(), Name: r.string()})
	for ; depth > 0 && !r.short; depth-- {
		s := Step{Kind: StepKind(r.int())}
		f := Field{Embedded: r.int() != 0, Indirect: r.int() != 0, Inner: r.int() != 0, Rendered: r.int() != 0}
		f.Owner, f.Name, f.Target = TypeID{r.string(), r.string()}, r.string(), TypeID{r.string(), r.string()}
		if f != (Field{}) {
			s.field = unique.Make(f)
		}
		if s.Kind == Elem {
			s.Key = r.path()
		}
		p = p.Then(s)
	}
	return p
}

func (r *reader) int() int {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.short = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) string() string {
	size := r.int()
	if size < 0 || size > len(r.rest) {
		r.short = true
		return ""
	}
	text := string(r.rest[:size])
	r.rest = r.rest[size:]
	return text
}
