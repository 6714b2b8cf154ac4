// Package spell finds how Go source spells the lock that each line takes.
package spell

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// takers lists the methods through which a line can take a lock of sync, the
// surest first. Source is read without types, so a rank counts only on a line
// that has no call of a higher one.
var takers = []struct {
	methods []string
	args    int
	suffix  string
}{
	{[]string{"Lock", "RLock", "TryLock", "TryRLock"}, 0, ""},
	{[]string{"LockContext", "RLockContext", "Do"}, 1, ""},
	{[]string{"Wait"}, 0, ".L"},
}

// Locks returns, by line, the lock that a call on that line takes: "s.mu" for
// s.mu.Lock() and for s.mu.RLocker().Lock(), "once" for once.Do(f), and "c.L"
// for c.Wait(). A line that takes several gives "a or b". Lines are counted as
// they stand in src. Source that does not parse gives what could be read.
func Locks(src []byte) map[int]string {
	if !mayTake(src) {
		return nil
	}
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", src, parser.SkipObjectResolution)
	names := map[int]string{}
	for _, taker := range slices.Backward(takers) {
		found := map[int][]string{}
		for call, method := range methodCalls(file) {
			if len(call.Args) != taker.args || !slices.Contains(taker.methods, method.Sel.Name) {
				continue
			}
			// The compiler gives a call the line of its parenthesis.
			line, x := fset.PositionFor(call.Lparen, false).Line, bare(method.X)
			if name := text(src[fset.Position(x.Pos()).Offset:fset.Position(x.End()).Offset]) + taker.suffix; !slices.Contains(found[line], name) {
				found[line] = append(found[line], name)
			}
		}
		for line, candidates := range found {
			names[line] = strings.Join(candidates, either)
		}
	}
	return names
}

const either = " or "

// Ambiguous reports whether a name from [Locks] is that of a line with several locks.
func Ambiguous(name string) bool { return strings.Contains(name, either) }

// maxLength bounds a spelling, in characters.
const maxLength = 60

// text returns an expression's source on one line. Printing its syntax instead
// would link package go/types or go/printer into every binary.
func text(expr []byte) string {
	line := strings.Join(strings.Fields(string(expr)), " ")
	runes := []rune(strings.NewReplacer(". ", ".", "( ", "(", ", )", ")").Replace(line))
	if len(runes) > maxLength {
		return string(runes[:maxLength/2]) + "…" + string(runes[len(runes)-maxLength/2:])
	}
	return string(runes)
}

// mayTake spares most files of a program the cost of parsing.
func mayTake(src []byte) bool {
	for _, taker := range takers {
		for _, method := range taker.methods {
			if bytes.Contains(src, []byte(method+"(")) {
				return true
			}
		}
	}
	return false
}

func methodCalls(file *ast.File) func(yield func(*ast.CallExpr, *ast.SelectorExpr) bool) {
	return func(yield func(*ast.CallExpr, *ast.SelectorExpr) bool) {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && !yield(call, method) {
				return
			}
		}
	}
}

// bare strips what stands between a lock and its method.
func bare(x ast.Expr) ast.Expr {
	switch x := x.(type) {
	case *ast.ParenExpr:
		return bare(x.X)
	case *ast.StarExpr:
		return bare(x.X)
	case *ast.UnaryExpr:
		if x.Op == token.AND {
			return bare(x.X)
		}
	case *ast.CallExpr:
		if method, ok := x.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "RLocker" {
			return bare(method.X)
		}
	}
	return x
}
