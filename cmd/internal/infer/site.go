package infer

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
)

// A siteKey is a frame and what it is calling, which together pick one call of its line.
type siteKey struct {
	function, file string
	line           int
	callee         string // empty where that frame is missing or is the runtime's
	op             op     // the channel operation, if that is what it is doing
}

// A site is a frame found in the source.
type site struct {
	symbol
	line int
	file *file     // nil if there is no such file
	fn   *function // nil if there is no such file, or it does not match
	// call is the call in progress, if only one fits.
	call *ast.CallExpr
	// wait is the statement or expression on a channel that it is blocked in.
	wait ast.Node
	// analyzed holds the analyzer's entries that could be the call in progress.
	analyzed []analyzer.Call
	// vague says that fn is only one of several literals on the line that fit.
	vague bool
}

func (s *Source) locate(f dump.Frame, key siteKey) *site {
	at := &site{symbol: parseSymbol(f), line: f.Line}
	if at.synthetic || isPlumbing(f) {
		return at
	}
	if at.file = s.findFile(f); at.file == nil {
		return at
	}
	var fits []*site
	for _, fn := range s.functionsAt(at.file, f.Line) {
		if candidate := *at; fn.is(at.symbol) && s.findOperation(&candidate, fn, key) {
			candidate.fn = fn
			candidate.analyzed = s.analyzedAt(&candidate, key)
			fits = append(fits, &candidate)
		}
	}
	return cmp.Or(choose(fits), at)
}

// choose picks among the functions on one line that a frame fits, or returns nil if there is none.
// If the frame's name does not tell, nothing is known of the call in progress.
func choose(fits []*site) *site {
	if len(fits) == 0 {
		return nil
	}
	if i := slices.IndexFunc(fits, func(at *site) bool { return len(fits) == 1 || at.fn.isNumbered(at.symbol) }); i >= 0 {
		return fits[i]
	}
	fits[0].vague = true
	return fits[0]
}

// findOperation reports whether the site's line in fn does what the frame is doing.
func (s *Source) findOperation(at *site, fn *function, key siteKey) bool {
	if key.op != opOther {
		at.wait = s.channelOperation(fn, at.line, key.op)
		return at.wait != nil
	}
	if key.callee == "" {
		return true
	}
	callee := parseSymbol(dump.Frame{Func: key.callee})
	named, unnamed, implicit := s.callsOnLine(fn, at.line, callee)
	if len(named) == 1 {
		at.call = named[0]
	} else if len(named) == 0 && len(unnamed) == 1 && !implicit {
		at.call = unnamed[0]
	} else if len(named)+len(unnamed) == 0 && implicit {
		at.call = deferredCall(fn, callee)
	}
	return len(named)+len(unnamed) > 0 || implicit
}

// deferredCall returns the only call of callee that fn defers outside loops, or nil.
func deferredCall(fn *function, callee symbol) *ast.CallExpr {
	var calls []*ast.CallExpr
	var loopEnd token.Pos
	looped := false
	fn.inspect(func(n ast.Node) {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			loopEnd = max(loopEnd, n.End())
		case *ast.DeferStmt:
			if target, ok := typeutil.Callee(fn.info(), n.Call).(*types.Func); ok && target.Name() == callee.bare() {
				calls, looped = append(calls, n.Call), looped || n.Pos() < loopEnd
			}
		}
	})
	if len(calls) != 1 || looped {
		return nil
	}
	return calls[0]
}

// callsOnLine returns the calls that name callee, the calls of function values,
// and whether the line can call something without saying so, as a return runs deferred calls.
func (s *Source) callsOnLine(fn *function, line int, callee symbol) (named, unnamed []*ast.CallExpr, implicit bool) {
	returns, defers := s.line(fn.body.Rbrace) == line, false
	fn.inspect(func(n ast.Node) {
		switch n := n.(type) {
		case *ast.DeferStmt:
			defers = true
		case *ast.ReturnStmt:
			returns = returns || s.line(n.Pos()) <= line && line <= s.line(n.End())
		case *ast.RangeStmt:
			_, overFunc := fn.info().TypeOf(n.X).Underlying().(*types.Signature)
			implicit = implicit || overFunc && s.line(n.For) <= line && line <= s.line(n.Body.Lbrace)
		case *ast.CallExpr:
			if s.line(n.Lparen) != line || fn.info().Types[n.Fun].IsType() {
				return
			}
			switch target := typeutil.Callee(fn.info(), n).(type) {
			case *types.Builtin:
			case *types.Func:
				if target.Name() == callee.bare() {
					named = append(named, n)
				}
				implicit = implicit || s.hidesItsFrame(target)
			default:
				unnamed = append(unnamed, n)
			}
		}
	})
	return named, unnamed, implicit || returns && defers
}

// hidesItsFrame reports whether a call of target may show under another name:
// it is written in assembly or C, or is the runtime's.
func (s *Source) hidesItsFrame(target *types.Func) bool {
	if recv := target.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		return false
	}
	return s.declaration(target) == nil || target.Pkg().Path() == "runtime" || syntheticName.MatchString(target.Name())
}

func (s *Source) channelOperation(fn *function, line int, o op) ast.Node {
	var found ast.Node
	fn.inspect(func(n ast.Node) {
		var fits bool
		switch n := n.(type) {
		case *ast.SendStmt:
			fits = o == opSend
		case *ast.UnaryExpr:
			fits = o == opReceive && n.Op == token.ARROW
		case *ast.RangeStmt:
			fits = o == opReceive && isChannel(fn.info().TypeOf(n.X)) && line <= s.line(n.Body.Lbrace)
		case *ast.SelectStmt:
			fits = o == opSelect && s.line(n.Select) == line
		}
		if fits && found == nil && s.line(n.Pos()) <= line && line <= s.line(n.End()) {
			found = n
		}
	})
	return found
}

func isChannel(t types.Type) bool {
	if _, generic := t.(*types.TypeParam); generic {
		return true
	}
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// analyzedAt narrows the analyzer's entries for the site's line down by the name of the callee.
func (s *Source) analyzedAt(at *site, key siteKey) []analyzer.Call {
	onLine := slices.DeleteFunc(s.analyzedIn(at.fn), func(c analyzer.Call) bool { return c.Position.Line != at.line })
	callee := ""
	if key.callee != "" {
		callee = parseSymbol(dump.Frame{Func: key.callee}).bare()
	}
	for _, name := range []string{callee, ""} {
		if named := slices.DeleteFunc(slices.Clone(onLine), func(c analyzer.Call) bool { return c.Callee != name }); len(named) > 0 {
			return named
		}
		if at.call != nil && typeutil.StaticCallee(at.fn.info(), at.call) != nil {
			return nil // the analyzer left this call out, so it is made with nothing held
		}
	}
	return onLine
}

// analyzedIn returns the analyzer's entries for a function, without those of its literals.
func (s *Source) analyzedIn(fn *function) []analyzer.Call {
	type span struct{ from, to token.Position }
	spanOf := func(n ast.Node) span { return span{s.fset.Position(n.Pos()), s.fset.Position(n.End())} }
	within := func(c analyzer.Call, r span) bool { return !before(c.Position, r.from) && before(c.Position, r.to) }
	var literals []span
	fn.inspect(func(n ast.Node) {
		if _, ok := n.(*ast.FuncLit); ok {
			literals = append(literals, spanOf(n))
		}
	})
	var calls []analyzer.Call
	whole := spanOf(fn.node)
	for _, c := range fn.file.analyzedCalls() {
		if within(c, whole) && !slices.ContainsFunc(literals, func(r span) bool { return within(c, r) }) {
			calls = append(calls, c)
		}
	}
	return calls
}

func before(a, b token.Position) bool {
	return a.Line < b.Line || a.Line == b.Line && a.Column < b.Column
}
