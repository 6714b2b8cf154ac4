// Package zeroed finds, in the source, that a lock was overwritten between two
// edges of a cycle, which makes it another lock:
//
//	link(parent, child)
//	*child = Node{}
//	link(child, parent)
//
// A running program cannot tell. An unlocked sync.Mutex is all zeros already, and a
// mark in it would show in == and reflect.DeepEqual.
//
// It rests on the assumption of the "same object": an assignment that the goroutine
// passed between the two, of a literal that has a lock of that name, overwrote this
// one. That is wrong where it overwrote another object of the type.
package zeroed

import (
	"cmp"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Explains reports whether a lock of the cycle was overwritten before its last edge
// and after another. Spell returns how a line spells the lock that it takes.
func Explains(cycle []graph.Edge, spell func(file string, line int) string) bool {
	if len(cycle) < 2 {
		return false
	}
	last, dirs := cycle[len(cycle)-1], directories{}
	// Only its two locks link the last edge to the rest.
	names := []string{fieldName(last.FromStack, spell), fieldName(last.ToStack, spell)}
	for _, earlier := range []graph.Edge{cycle[0], cycle[len(cycle)-2]} {
		if earlier.Goroutine != last.Goroutine {
			continue
		}
		for _, s := range between(earlier.ToStack, last.ToStack) {
			if dirs.of(filepath.Dir(s.file)).overwritesIn(s, names) {
				return true
			}
		}
	}
	return false
}

// fieldName returns the last name in the spelling of the lock that a stack takes.
func fieldName(at graph.Stack, spell func(string, int) string) string {
	name := spell(at.Site().File, at.Site().Line)
	name, _, _ = strings.Cut(name[strings.LastIndexByte(name, '.')+1:], "[")
	return name
}

// A stretch is the code that a call ran from one line on: up to another, or to its
// end if that is zero.
type stretch struct {
	file     string
	from, to int
}

// between returns what a goroutine ran as it went from one stack to a later one, up
// to the first of the later one's own calls. It is nil if they share no call.
func between(then, now graph.Stack) []stretch {
	for i, f := range slices.Backward(then) {
		j := lastIndex(now, f.Func)
		if j < 0 {
			continue
		}
		// At the same lines, the goroutine may have been round any of the loops.
		var ran []stretch
		for ; i >= 0 && j >= 0 && then[i].Func == now[j].Func; i, j = i-1, j-1 {
			ran = append(ran, stretch{then[i].File, then[i].Line, now[j].Line})
			if then[i] != now[j] {
				i--
				break
			}
		}
		for ; i >= 0; i-- {
			ran = append(ran, stretch{then[i].File, then[i].Line, 0})
		}
		return ran
	}
	return nil
}

func lastIndex(s graph.Stack, function string) int {
	for i, f := range slices.Backward(s) {
		if f.Func == function {
			return i
		}
	}
	return -1
}

// overwritesIn reports whether a stretch overwrites a lock with one of the names.
func (d *directory) overwritesIn(s stretch, names []string) bool {
	body, loop := d.enclosing(s.file, s.from)
	ran := func(n ast.Node) bool { line := d.line(n.Pos()); return s.from < line && (s.to == 0 || line < s.to) }
	if s.to != 0 && s.to <= s.from {
		body, ran = loop, func(ast.Node) bool { return true }
	}
	return body != nil && d.overwrites(body, ran, names, maxCalls)
}

// enclosing returns the body of the innermost function around a line, and of the
// outermost loop in that.
func (d *directory) enclosing(file string, line int) (body, loop *ast.BlockStmt) {
	syntax := d.files[filepath.Base(file)]
	if syntax == nil {
		return nil, nil
	}
	for n := range ast.Preorder(syntax) {
		if line < d.line(n.Pos()) || d.line(n.End()) < line {
			continue
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			body, loop = n.Body, nil
		case *ast.FuncLit:
			if d.line(n.Pos()) < line { // On its first line, it is more likely an argument.
				body, loop = n.Body, nil
			}
		case *ast.ForStmt:
			loop = cmp.Or(loop, n.Body)
		case *ast.RangeStmt:
			loop = cmp.Or(loop, n.Body)
		}
	}
	return body, loop
}

// maxCalls is how many calls deep an assignment is looked for.
const maxCalls = 2

func (d *directory) overwrites(body *ast.BlockStmt, ran func(ast.Node) bool, names []string, calls int) bool {
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if ran(n) && n.Tok == token.ASSIGN && d.assignsLock(n, names) {
				return true
			}
		case *ast.CallExpr:
			if ran(n) && calls > 0 && slices.ContainsFunc(d.funcs[lastName(n.Fun)], func(callee *ast.BlockStmt) bool {
				return d.overwrites(callee, func(ast.Node) bool { return true }, names, calls-1)
			}) {
				return true
			}
		}
	}
	return false
}

func (d *directory) assignsLock(s *ast.AssignStmt, names []string) bool {
	for i, value := range s.Rhs {
		literal, ok := value.(*ast.CompositeLit)
		if ok && d.hasLock(lastName(s.Lhs[i]), literal.Type, names, len(d.structs)) {
			return true
		}
	}
	return false
}

// hasLock reports whether a variable or field is, or has within it, a lock with one
// of the names. An embedded lock goes by the name of whatever embeds it.
func (d *directory) hasLock(name string, typ ast.Expr, names []string, depth int) bool {
	if x, qualified := typ.(*ast.SelectorExpr); qualified {
		return lastName(x.X) == "sync" && strings.HasSuffix(x.Sel.Name, "Mutex") && (name == "" || slices.Contains(names, name))
	}
	s := d.structs[lastName(typ)]
	if _, pointer := typ.(*ast.StarExpr); s == nil || pointer || depth == 0 {
		return false
	}
	return slices.ContainsFunc(s.Fields.List, func(f *ast.Field) bool {
		return len(f.Names) == 0 && d.hasLock("", f.Type, names, depth-1) ||
			slices.ContainsFunc(f.Names, func(n *ast.Ident) bool { return d.hasLock(n.Name, f.Type, names, depth-1) })
	})
}

// lastName returns the name in x, *x, a.x, x[i] or x[T].
func lastName(x ast.Expr) string {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return x.Name
	case *ast.SelectorExpr:
		return x.Sel.Name
	case *ast.StarExpr:
		return lastName(x.X)
	case *ast.IndexExpr:
		return lastName(x.X)
	case *ast.IndexListExpr:
		return lastName(x.X)
	}
	return "?"
}
