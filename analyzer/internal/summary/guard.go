package summary

import (
	"go/constant"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Test asks whether X equals Y, or is less. A constant operand of an
// equality is Y, and a bool b is tested as b == true.
type Test struct {
	X, Y ident.Path
	Less bool
}

// A Cond is a test and its answer.
type Cond struct {
	Test
	Is bool
}

// A Guard is a conjunction.
type Guard []Cond

// False is the path of the constant false.
var False = ident.At(ident.Root{Kind: ident.Const, Name: "false"})

// Equal returns the condition that x == y has the answer is.
func Equal(x, y ident.Path, is bool) Cond {
	if x.Kind() == ident.Const {
		x, y = y, x
	}
	if y == False {
		y, is = ident.True, !is
	}
	if x == False {
		x, is = ident.True, !is
	}
	return Cond{Test{X: x, Y: y}, is}
}

// Not returns the opposite of c.
func (c Cond) Not() Cond { return Cond{c.Test, !c.Is} }

// With returns c over other operands.
func (c Cond) With(x, y ident.Path) Cond {
	if c.Less {
		return Cond{Test{x, y, true}, c.Is}
	}
	return Equal(x, y, c.Is)
}

// Decide reports whether c holds, if g or c's own operands settle that.
func (g Guard) Decide(c Cond) (holds, known bool) {
	if answer, ok := c.fold(); ok {
		return answer == c.Is, true
	}
	for _, fact := range g {
		switch {
		case fact.Test == c.Test, !c.Less && fact.Test == Test{X: c.Y, Y: c.X}:
			return fact.Is == c.Is, true
		case !fact.Is || fact.Less || fact.Y.Kind() != ident.Const:
		case fact.X == c.X || fact.X == c.Y:
			if answer, ok := c.replace(fact.X, fact.Y).fold(); ok {
				return answer == c.Is, true
			}
		}
	}
	return false, false
}

func (t Test) replace(old, by ident.Path) Test {
	if t.X == old {
		t.X = by
	} else {
		t.Y = by
	}
	return t
}

// fold answers a test of two constants, or of a value against itself.
func (t Test) fold() (answer, known bool) {
	switch {
	case t.X.Same(t.Y):
		return !t.Less, true
	case t.X.Kind() != ident.Const || t.Y.Kind() != ident.Const:
		return false, false
	case !t.Less:
		return false, true
	}
	x := constant.MakeFromLiteral(t.X.Root().Name, token.INT, 0)
	y := constant.MakeFromLiteral(t.Y.Root().Name, token.INT, 0)
	return constant.Compare(x, token.LSS, y), x.Kind() == constant.Int && y.Kind() == constant.Int
}

// Contradicts reports whether g and h cannot both hold.
func (g Guard) Contradicts(h Guard) bool {
	refutes := func(by Guard) func(Cond) bool {
		return func(c Cond) bool {
			holds, known := by.Decide(c)
			return known && !holds
		}
	}
	return slices.ContainsFunc(h, refutes(g)) || slices.ContainsFunc(g, refutes(h))
}

// Within reports whether every condition of g is in h.
func (g Guard) Within(h Guard) bool {
	return !slices.ContainsFunc(g, func(c Cond) bool { return !slices.Contains(h, c) })
}

// Keep returns the conditions of g that satisfy keep. It does not change g.
func (g Guard) Keep(keep func(Cond) bool) Guard {
	drop := func(c Cond) bool { return !keep(c) }
	if !slices.ContainsFunc(g, drop) {
		return g
	}
	return slices.DeleteFunc(slices.Clone(g), drop)
}

// Common returns the conditions that are in both g and h.
func (g Guard) Common(h Guard) Guard {
	return g.Keep(func(c Cond) bool { return slices.Contains(h, c) })
}

// And returns g with c. It does not change g.
func (g Guard) And(c Cond) Guard {
	if slices.Contains(g, c) {
		return g
	}
	return append(slices.Clip(g), c)
}

// OnParams reports whether a caller can tell the answer from its arguments.
func (t Test) OnParams() bool {
	plain := func(p ident.Path) bool {
		return p.Depth() == 0 && (p.Kind() == ident.Param || p.Kind() == ident.Const)
	}
	return plain(t.X) && plain(t.Y)
}
