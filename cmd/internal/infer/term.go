package infer

import (
	"cmp"
	"go/types"
	"slices"
)

// A term stands for one object: a root, or a field of another term. As in the
// analyzer, pointers are followed silently. Equal expressions give the same term.
type term struct {
	id     Expr
	typ    types.Type // of the object, not of a pointer to it; nil if unknown
	class  Class      // of the field or variable; zero for any other root
	scope  Scope
	fields map[string]*term

	parent *term
	inline bool  // it lies within its parent, not behind a pointer
	offset int64 // within its parent, if inline; negative if unknown
}

// terms makes terms.
type terms struct {
	count   Expr
	globals map[Class]*term
	sizes   types.Sizes
}

func (ts *terms) root(t types.Type) *term {
	ts.count++
	root := &term{id: ts.count}
	root.refine(t)
	return root
}

// refine records the object's type, if t says more than is known.
func (t *term) refine(typ types.Type) {
	if typ != nil && (t.typ == nil || types.IsInterface(t.typ)) {
		t.typ = pointee(typ)
	}
}

func (ts *terms) global(v *types.Var) *term {
	class := Class{v.Pkg().Path(), v.Name()}
	if ts.globals[class] == nil {
		t := ts.root(v.Type())
		t.class, t.scope = class, Static
		if isReference(v.Type()) {
			t.scope = Reached
		}
		ts.globals[class] = t
	}
	return ts.globals[class]
}

func isReference(t types.Type) bool {
	_, pointer := t.Underlying().(*types.Pointer)
	return pointer || types.IsInterface(t)
}

// element returns a term for some element of a collection. It equals no other.
func (ts *terms) element(collection *term) *term {
	var typ types.Type
	if collection.typ != nil {
		if c, ok := collection.typ.Underlying().(interface{ Elem() types.Type }); ok {
			typ = c.Elem()
		}
	}
	t := ts.root(typ)
	t.class = collection.class
	return t
}

func (ts *terms) field(parent *term, name string) *term {
	t := parent.fields[name]
	if t == nil {
		t = ts.root(nil)
		t.parent, t.scope = parent, min(parent.scope, Reached)
		if parent.fields == nil {
			parent.fields = map[string]*term{}
		}
		parent.fields[name] = t
	}
	if t.class == (Class{}) {
		ts.describe(t, name)
	}
	return t
}

// mutexIn returns the mutex that the Lock method of t takes, for an object that
// came as a sync.Locker: t itself, or within it the only field that can be locked.
func (ts *terms) mutexIn(t *term) *term {
	if t.typ == nil || isMutex(t.typ) {
		return t
	}
	fields := slices.DeleteFunc(fieldsOf(t.typ), func(f *types.Var) bool { return !isMutex(pointee(f.Type())) })
	if len(fields) != 1 {
		return t
	}
	return ts.field(t, fields[0].Name())
}

func isMutex(t types.Type) bool {
	return typeName(t) == "Mutex" || typeName(t) == "RWMutex"
}

// describe fills in what the parent's type says about the field.
func (ts *terms) describe(t *term, name string) {
	fields := fieldsOf(t.parent.typ)
	i := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == name })
	if i < 0 {
		return
	}
	t.refine(fields[i].Type())
	t.class = Class{fields[i].Pkg().Path(), cmp.Or(typeName(t.parent.typ), "struct") + "." + name}
	if t.inline = !isReference(fields[i].Type()); t.inline {
		t.scope, t.offset = t.parent.scope, -1
		if !slices.ContainsFunc(fields[:i+1], func(f *types.Var) bool { return sizeVaries(f.Type()) }) {
			t.offset = ts.sizes.Offsetsof(fields[:i+1])[i]
		}
	}
}

func fieldsOf(t types.Type) []*types.Var {
	if t != nil {
		if s, ok := t.Underlying().(*types.Struct); ok {
			return slices.Collect(s.Fields())
		}
	}
	return nil
}

// sizeVaries reports whether the size of t depends on a type parameter.
func sizeVaries(t types.Type) bool {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return true
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return sizeVaries(array.Elem())
	}
	return slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return sizeVaries(f.Type()) })
}

// base returns the outermost object that contains t at a known offset.
func (t *term) base() (base *term, offset uint64) {
	for ; t.inline && t.offset >= 0; t = t.parent {
		offset += uint64(t.offset)
	}
	return t, offset
}

// place returns the fields, and at last the package variable, within which t lies, innermost first.
func (t *term) place() []Class {
	place := []Class{t.class}
	for ; t.inline && (t.parent.inline || t.parent.scope == Static); t = t.parent {
		place = append(place, t.parent.class)
	}
	return place
}
