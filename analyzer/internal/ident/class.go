package ident

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Class is every lock, channel or slot at one declaration. The zero Class
// is unknown.
type Class struct {
	Pkg  string
	Name string // such as "Account.mu"
}

// IsZero reports whether the class is unknown.
func (c Class) IsZero() bool { return c.Name == "" }

// String qualifies the class by the name that its package most likely has.
func (c Class) String() string {
	if c.IsZero() {
		return "a lock"
	}
	return PackageName(c.Pkg) + "." + c.Name
}

// In spells the class as the package pkg would.
func (c Class) In(pkg string) string {
	if c.Pkg == pkg && !c.IsZero() {
		return c.Name
	}
	return c.String()
}

// Owner returns the type that has the class as a field. For a variable its name is empty.
func (c Class) Owner() TypeID {
	return TypeID{c.Pkg, c.Name[:max(0, strings.LastIndexByte(c.Name, '.'))]}
}

// Compare orders classes by package and name.
func (c Class) Compare(d Class) int {
	return cmp.Or(cmp.Compare(c.Pkg, d.Pkg), cmp.Compare(c.Name, d.Name))
}

// PackageName returns the last element of an import path that is not a major
// version.
func PackageName(importPath string) string {
	dir, name := path.Split(importPath)
	if dir != "" && len(name) > 1 && name[0] == 'v' && strings.Trim(name[1:], "0123456789") == "" {
		return path.Base(dir)
	}
	return name
}

// Class returns the class of the field.
func (f Field) Class() Class {
	return Class{f.Owner.Pkg, cmp.Or(f.Owner.Name, "struct") + "." + f.Name}
}

// classAt returns the prefix of p whose last step, or root, names its class.
func (p Path) classAt() Path {
	for ; p.Depth() > 0; p = p.Parent() {
		if s := p.Last(); s.Kind == Up || s.Kind == Getter || s.Kind == Down && !s.Field().Inner {
			break
		}
	}
	return p
}

// named returns the class that the last step of p, or its root, declares.
func (p Path) named() Class {
	if p.Last().Kind == Down {
		return p.Last().Field().Class()
	}
	if root := p.Root(); p.Depth() == 0 && (root.Kind == Global || root.Kind == Local) {
		return Class{root.Pkg, root.Name}
	}
	return Class{}
}

// Class returns the declaration that p leads to. A project's own mutex type
// is seen through: the class is the field or variable that has that type.
func (p Path) Class() Class {
	at := p.classAt()
	class := at.named()
	for _, s := range p.Steps(at.Depth()) {
		switch f := s.Field(); {
		case s.Kind != Down || s == CondStep:
		case class.IsZero() && f.Owner.Name != "":
			return f.Class()
		case !class.IsZero() && f.Owner.Name == "" && !f.Embedded:
			class.Name += "." + f.Name
		}
	}
	return class
}

// Settled reports whether a caller's arguments cannot change the class of p.
func (p Path) Settled() bool { return p.Kind() != Param || p.classAt().Depth() > 0 }

// Slot returns the field or variable in which the value at p is kept, alone
// or in a collection, and the path of the object that has that field.
func (p Path) Slot() (slot Class, owner Path) {
	for p.Last().Kind == Elem {
		p = p.Parent()
	}
	if p.Depth() == 0 && p.Kind() != Global {
		return Class{}, Path{}
	}
	return p.named(), p.Parent()
}

// Object returns the path of the struct that has the lock at p as a field.
func (p Path) Object() Path {
	if at := p.classAt(); at.Depth() > 0 {
		return at.Parent()
	}
	return p
}

// Inside returns the steps from the declaration of p's class to the lock,
// without those that only say which lock a Cond or an interface stands for.
func (p Path) Inside() []Step {
	steps := p.Steps(p.classAt().Depth())
	for i, s := range slices.Backward(steps) {
		if f := s.Field(); s.Kind == Down && f.Owner.Name == "" && !f.Embedded { // a part of the class's name
			steps = steps[i+1:]
			break
		}
	}
	return slices.DeleteFunc(steps, func(s Step) bool { return s == LockerStep || s == CondStep })
}

func (p Path) roleAt() Path {
	at := p.classAt()
	if at.Depth() == 0 {
		return Path{}
	}
	return at.Parent().classAt()
}

// A Role tells instances of one class apart by where their object is kept.
type Role struct {
	Class    Class // zero if unknown
	Sole     bool  // no object is kept both here and in another sole role
	Embedded bool
}

// Role returns the field or variable that holds the object with the lock at p.
func (p Path) Role() Role {
	at := p.roleAt()
	return Role{at.named(), at.Last().Kind == Down && !at.Last().Field().Indirect, at.Last().Field().Embedded}
}

// Excludes reports whether no object can have both roles.
func (r Role) Excludes(s Role) bool { return r.Sole && s.Sole && r.Class != s.Class }
