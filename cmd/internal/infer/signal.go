package infer

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Signal is one side of a channel, WaitGroup or Cond: the side that a goroutine is blocked on.
type Signal struct {
	Name string // as the source spells it
	want op     // opSend waits for a receive, and so on
	expr ast.Expr
	fn   *function
}

// An Ability says whether a goroutine would give a signal if it went on.
type Ability int

// The abilities.
const (
	Cannot Ability = iota
	Might          // on an object of the right type that cannot be traced
	Would
)

// maxCallDepth is how deep into the functions that a goroutine has yet to call a signal is looked for.
const maxCallDepth = 3

// awaited returns the signals that the user's innermost frame is blocked on.
func (s *shaper) awaited() []Signal {
	if s.user >= len(s.frames) || s.frames[s.user] == nil {
		return nil
	}
	a := s.frames[s.user]
	if s.op == opOther && s.Dump.Profile && s.user == 0 { // a profile hides the runtime's frames
		for _, o := range []op{opSelect, opSend, opReceive} {
			if wait := s.source.channelOperation(a.fn, a.site.line, o); wait != nil {
				s.op = o
				return awaitedIn(a.fn, wait)
			}
		}
	}
	if (s.op == opGroup || s.op == opCond) && a.call != nil {
		if sel, ok := ast.Unparen(a.call.Fun).(*ast.SelectorExpr); ok {
			return []Signal{newSignal(a.fn, s.op, sel.X)}
		}
	}
	return awaitedIn(a.fn, a.wait)
}

func newSignal(fn *function, want op, e ast.Expr) Signal {
	return Signal{Name: types.ExprString(e), want: want, expr: e, fn: fn}
}

func awaitedIn(fn *function, n ast.Node) []Signal {
	switch n := n.(type) {
	case *ast.SendStmt:
		return []Signal{newSignal(fn, opSend, n.Chan)}
	case *ast.UnaryExpr:
		return []Signal{newSignal(fn, opReceive, n.X)}
	case *ast.RangeStmt:
		return []Signal{newSignal(fn, opReceive, n.X)}
	case *ast.ExprStmt:
		return awaitedIn(fn, ast.Unparen(n.X))
	case *ast.AssignStmt:
		return awaitedIn(fn, ast.Unparen(n.Rhs[0]))
	case *ast.SelectStmt:
		var cases []Signal
		for _, clause := range n.Body.List {
			cases = append(cases, awaitedIn(fn, clause.(*ast.CommClause).Comm)...)
		}
		return cases
	}
	return nil
}

// An act is an operation that would wake a goroutine blocked in the op that it answers.
type act struct {
	answers op
	on      ast.Expr
	fn      *function
	pos     token.Pos
}

// signals knows which goroutines could wake which.
type signals struct {
	*aliases
	ahead map[*site][]act
	whole map[wholeKey][]act
}

type wholeKey struct {
	fn    ast.Node
	depth int
}

// CanSignal reports whether a goroutine of that shape would give the signal, and where.
func (r *Reading) CanSignal(shape *Shape, signal Signal) (Ability, graph.Stack) {
	if r.signals == nil {
		r.signals = &signals{newAliases(r), map[*site][]act{}, map[wholeKey][]act{}}
	}
	best, where := Cannot, graph.Stack(nil)
	for _, a := range shape.frames {
		if a == nil {
			continue
		}
		acts := r.actsAhead(a.site)
		if a.caller == nil { // only a goroutine's first function returns to WaitGroup.Go
			acts = slices.Concat(r.signals.started[r.source.fset.Position(a.fn.node.Pos())], acts)
		}
		for _, act := range acts {
			if ability := r.signals.ability(act, signal); ability > best {
				best, where = ability, graph.Stack{r.source.frameAt(r.source.fset.Position(act.pos), "")}
			}
		}
	}
	return best, where
}

func (s *signals) ability(a act, signal Signal) Ability {
	if a.answers != signal.want {
		return Cannot
	}
	given, wanted := s.setOf(a.fn.info(), a.on), s.setOf(signal.fn.info(), signal.expr)
	switch {
	case given == wanted:
		return Would
	case (given.untraced || wanted.untraced) && sameElements(a.fn.info().TypeOf(a.on), signal.fn.info().TypeOf(signal.expr)):
		return Might
	}
	return Cannot
}

func sameElements(a, b types.Type) bool {
	x, _ := a.Underlying().(*types.Chan)
	y, _ := b.Underlying().(*types.Chan)
	return x == nil || y == nil || x.Elem().String() == y.Elem().String() || sizeVaries(x.Elem()) || sizeVaries(y.Elem())
}

// actsAhead returns what a frame may yet do: below its line, anywhere in a loop
// around it, and in what it has deferred.
func (r *Reading) actsAhead(at *site) []act {
	if acts, ok := r.signals.ahead[at]; ok {
		return acts
	}
	var acts []act
	ast.Inspect(at.fn.body, func(n ast.Node) bool {
		if n == nil {
			return false
		}
		first, last := r.source.line(n.Pos()), r.source.line(n.End())
		switch n.(type) {
		case *ast.DeferStmt:
		case *ast.ForStmt, *ast.RangeStmt:
			if last < at.line {
				return true
			}
		default:
			if first <= at.line {
				return true
			}
		}
		acts = append(acts, r.actsIn(at.fn, n, maxCallDepth)...)
		return false
	})
	r.signals.ahead[at] = acts
	return acts
}

func (r *Reading) actsIn(fn *function, root ast.Node, depth int) []act {
	var acts []act
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.SendStmt:
			acts = append(acts, act{opReceive, n.Chan, fn, n.Arrow})
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				acts = append(acts, act{opSend, n.X, fn, n.OpPos})
			}
		case *ast.RangeStmt:
			if isChannel(fn.info().TypeOf(n.X)) {
				acts = append(acts, act{opSend, n.X, fn, n.For})
			}
		case *ast.CallExpr:
			acts = append(acts, r.actsOfCall(fn, n, depth)...)
		}
	}
	return acts
}

var answers = map[string]op{"(*sync.WaitGroup).Done": opGroup, "(*sync.Cond).Signal": opCond, "(*sync.Cond).Broadcast": opCond}

func (r *Reading) actsOfCall(fn *function, call *ast.CallExpr, depth int) []act {
	switch callee := typeutil.Callee(fn.info(), call).(type) {
	case *types.Builtin:
		if callee.Name() == "close" {
			return []act{{opReceive, call.Args[0], fn, call.Lparen}}
		}
	case *types.Func:
		if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && answers[callee.FullName()] != opOther {
			return []act{{answers[callee.FullName()], sel.X, fn, call.Lparen}}
		}
		if depth > 0 {
			return r.actsOfFunction(r.source.declaration(callee), depth-1)
		}
	}
	return nil
}

func (r *Reading) actsOfFunction(fn *function, depth int) []act {
	if fn == nil || isStandard(fn.file) {
		return nil
	}
	key := wholeKey{fn.node, depth}
	acts, ok := r.signals.whole[key]
	if !ok {
		acts = r.actsIn(fn, fn.body, depth)
		r.signals.whole[key] = acts
	}
	return acts
}
