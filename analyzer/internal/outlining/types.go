package outlining

import (
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// A Package outlines the functions of one package.
type Package struct {
	*outline.Package
	fset     *token.FileSet
	contents map[types.Type]content
	names    map[*types.Var]string
	monitors map[*types.Struct]bool // whether each has a sync.Cond
}

// New returns a Package that fills out. It starts with the types that info declares.
func New(out *outline.Package, fset *token.FileSet, info *types.Info, sizes types.Sizes) *Package {
	p := &Package{Package: out, fset: fset, contents: map[types.Type]content{}, names: map[*types.Var]string{}, monitors: map[*types.Struct]bool{}}
	out.Embeds, out.Offsets = wire.Of(map[ident.TypeID][]outline.Embed{}), wire.Of(map[ident.Class]int64{})
	var declared []types.Object
	for _, object := range info.Defs {
		if name, ok := object.(*types.TypeName); ok && !name.IsAlias() {
			declared = append(declared, name)
		} else if v, ok := object.(*types.Var); ok && v.Kind() == types.PackageVar && isAggregate(v.Type()) {
			out.Offsets.Get()[ident.Class{Pkg: v.Pkg().Path(), Name: v.Name()}] = 0
		}
	}
	slices.SortFunc(declared, func(a, b types.Object) int { return int(a.Pos() - b.Pos()) })
	for _, name := range declared {
		if s, ok := name.Type().Underlying().(*types.Struct); ok {
			p.addEmbeds(ident.TypeOf(name.Type()), s)
			if name.Parent() == name.Pkg().Scope() { // local types may share a name
				p.addOffsets(ident.TypeOf(name.Type()), s, sizes)
			}
		}
	}
	return p
}

func (p *Package) addEmbeds(owner ident.TypeID, s *types.Struct) (found bool) {
	embeds := p.Embeds.Get()
	for f := range s.Fields() {
		if !f.Embedded() {
			continue
		}
		e := outline.Embed{Type: ident.TypeOf(f.Type()), Slot: p.slotOf(f, owner)}
		if found = true; !slices.Contains(embeds[owner], e) {
			embeds[owner] = append(embeds[owner], e)
		}
	}
	return found
}

func (p *Package) addOffsets(owner ident.TypeID, s *types.Struct, sizes types.Sizes) {
	fields := slices.Collect(s.Fields())
	if i := slices.IndexFunc(fields, func(f *types.Var) bool { return sizeVaries(f.Type()) }); i >= 0 {
		fields = fields[:i]
	}
	if sizes == nil {
		return
	}
	for i, offset := range sizes.Offsetsof(fields) {
		if _, ok := fields[i].Type().Underlying().(*types.Struct); ok {
			p.Offsets.Get()[ident.Field{Owner: owner, Name: fields[i].Name()}.Class()] = offset
		}
	}
}

func isAggregate(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}

// sizeVaries reports whether the size of t depends on a type parameter.
func sizeVaries(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return sizeVaries(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return sizeVaries(f.Type()) })
	}
	return isTypeParam(t)
}

func (p *Package) line(pos token.Pos) int { return p.fset.Position(pos).Line }

// slotOf names a field by its declaration, which types that are defined from one
// another share. Structs without a name can be alike by chance, so there the name decides.
func (p *Package) slotOf(f *types.Var, owner ident.TypeID) string {
	if f = f.Origin(); owner.Name == "" || owner.Name == unnamed || f.Pkg() == nil {
		return "struct." + f.Name()
	}
	if p.names[f] == "" {
		at := p.fset.Position(f.Pos())
		p.names[f] = f.Pkg().Path() + "." + f.Name() + " " + filepath.Base(at.Filename) + ":" + strconv.Itoa(at.Line)
	}
	return p.names[f]
}

// unnamed stands for all the structs without a name that one package puts in interfaces.
const unnamed = "struct"

// boxed returns the object for a type in an interface, and whether that may have methods.
func (b *builder) boxed(t types.Type) (outline.Object, bool) {
	id := ident.TypeOf(t)
	t, _ = ident.Deref(t)
	named, _ := types.Unalias(t).(*types.Named)
	s, _ := t.Underlying().(*types.Struct)
	if named == nil && s != nil {
		id = ident.TypeID{Pkg: b.ID.Type.Pkg, Name: unnamed}
		return outline.Object{Kind: outline.Boxed, ID: summary.FuncID{Type: id}}, b.addEmbeds(id, s)
	}
	hasMethods := id.Name != "" && named.NumMethods() > 0
	for i := 0; s != nil && !hasMethods && i < s.NumFields(); i++ {
		hasMethods = s.Field(i).Embedded()
	}
	return outline.Object{Kind: outline.Boxed, ID: summary.FuncID{Type: id}}, hasMethods
}

// A content says whether the values of a type hold objects.
type content uint8

const (
	nothing content = iota
	own             // the value is the object
	shared          // they are its elements, which others can store
)

// maxNesting bounds the walk through a type, which can be its own element.
const maxNesting = 6

func (p *Package) content(t types.Type) content {
	if _, basic := t.(*types.Basic); basic {
		return nothing
	}
	c, ok := p.contents[t]
	if !ok {
		c = contentOf(t, maxNesting)
		p.contents[t] = c
	}
	return c
}

// contentOf leaves out the empty interface, which has one slot, and errors, whose methods wait for nothing.
func contentOf(t types.Type, depth int) content {
	holds := func(elem types.Type) bool { return depth > 0 && contentOf(elem, depth-1) != nothing }
	if tracked(ident.TypeOf(t)) {
		return own
	}
	switch u := t.Underlying().(type) {
	case *types.Signature:
		return own
	case *types.Interface:
		if isTypeParam(t) || u.NumMethods() > 1 || u.NumMethods() == 1 && u.Method(0).Name() != "Error" {
			return own
		}
	case *types.Chan:
		if !holds(u.Elem()) {
			return own
		}
		return shared
	case *types.Map:
		if holds(u.Key()) || holds(u.Elem()) {
			return shared
		}
	case interface{ Elem() types.Type }:
		if holds(u.Elem()) {
			return shared
		}
	}
	return nothing
}

// tracked reports whether each variable of a struct type is an object.
func tracked(t ident.TypeID) bool { return known.Awaited(t) || t == known.Errgroup }

// awaited reports whether t is waited on, or holds what is. Timers do not count: most code only reads the clock with them.
func awaited(t types.Type) bool {
	for range maxNesting {
		if id := ident.TypeOf(t); tracked(id) {
			return id.Pkg != "time"
		}
		switch u := t.Underlying().(type) {
		case *types.Chan:
			return true
		case interface{ Elem() types.Type }:
			t = u.Elem()
		default:
			return false
		}
	}
	return false
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

func isAny(t types.Type) bool {
	i, ok := t.Underlying().(*types.Interface)
	return ok && i.NumMethods() == 0
}

// elemOf names a channel's element type, or returns "" if a type parameter may spell it otherwise elsewhere.
func elemOf(t types.Type) string {
	ch, ok := t.Underlying().(*types.Chan)
	if !ok {
		return ""
	}
	elem, _ := ident.Deref(ch.Elem())
	switch elem := types.Unalias(elem).(type) {
	case *types.Named:
		return elem.Obj().Name()
	case *types.Basic:
		return types.Typ[elem.Kind()].Name()
	case *types.Struct:
		return "struct"
	case *types.Signature:
		return "func"
	case *types.Chan:
		return "chan"
	}
	return ""
}
