package values

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// maxText bounds the source quoted for one step.
const maxText = 48

// Site returns where instr stands, and how the source spells it.
func (f *Func) Site(instr ssa.Instruction) *summary.Site {
	pos := instr.Pos()
	if call, ok := instr.(ssa.CallInstruction); ok {
		pos = CallPos(call)
	}
	site := f.sites[pos]
	if site == nil {
		site = f.SiteAt(pos)
		site.Branch, site.When, site.Sets = !instr.Block().Dominates(f.mainLine()), f.conditionsOf(instr.Block()), f.setsAfter(instr)
		site.Doomed = f.doomed(instr.Block())
	}
	return site
}

// mainLine returns the block of the return that comes last in the source. What
// dominates it runs unless the function leaves early.
func (f *Func) mainLine() *ssa.BasicBlock {
	if f.last == nil {
		f.last = f.SSA.Blocks[0]
		var latest token.Pos
		for _, b := range f.SSA.Blocks {
			if ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return); ok && b != f.SSA.Recover && cmp.Or(ret.Pos(), f.End()) > latest {
				f.last, latest = b, cmp.Or(ret.Pos(), f.End())
			}
		}
	}
	return f.last
}

// CallPos returns the position of a call's parenthesis or, for the call that a
// range statement makes, of its keyword.
func CallPos(instr ssa.CallInstruction) token.Pos {
	call := instr.Common()
	if !call.Pos().IsValid() && len(call.Args) == 1 {
		if body, ok := call.Args[0].(*ssa.MakeClosure); ok {
			return body.Fn.Pos()
		}
	}
	return call.Pos()
}

// SiteAt is like Site for the position of an instruction. Without one it is
// the end of the function.
func (f *Func) SiteAt(pos token.Pos) *summary.Site {
	if site := f.sites[pos]; site != nil {
		return site
	}
	at, text := f.pkg.spell(pos)
	if !pos.IsValid() {
		at = f.End()
	}
	if f.sites == nil {
		f.sites = map[token.Pos]*summary.Site{}
	}
	f.sites[pos] = f.pkg.NewSite(at, f.Name(), text)
	return f.sites[pos]
}

// A Locator makes the sites of one package.
type Locator struct {
	fset      *token.FileSet
	pkg       string
	generated map[*token.File]bool
}

// NewLocator returns the locator of the package that has the files.
func NewLocator(fset *token.FileSet, pkg string, files []*ast.File) Locator {
	l := Locator{fset, pkg, map[*token.File]bool{}}
	for _, file := range files {
		l.generated[fset.File(file.Package)] = directive.Generated(file)
	}
	return l
}

// NewSite returns the site at pos, within the named function.
func (l Locator) NewSite(pos token.Pos, fn, text string) *summary.Site {
	site := &summary.Site{Pkg: l.pkg, Func: fn, Text: text}
	if file := l.fset.File(pos); file != nil {
		site.Position, site.File, site.Generated = file.Position(pos), file.Name(), l.generated[file]
	}
	return site
}

// Start returns the site of the function's name or func keyword.
func (f *Func) Start() *summary.Site {
	return f.pkg.NewSite(cmp.Or(f.SSA.Pos(), f.End()), f.Name(), "func")
}

// End returns the position of the function's closing brace.
func (f *Func) End() token.Pos {
	if syntax := f.SSA.Syntax(); syntax != nil {
		return syntax.End() - 1
	}
	inLayer := slices.IndexFunc(f.pkg.files, func(file *ast.File) bool { return f.pkg.inLayer(file.Package) })
	return f.pkg.files[max(inLayer, 0)].Name.Pos()
}

func (p *Package) spell(pos token.Pos) (start token.Pos, text string) {
	switch n := p.node(pos).(type) {
	case *ast.CallExpr:
		return p.spellCall(n)
	case *ast.SendStmt:
		return n.Pos(), "send on " + quote(n.Chan)
	case *ast.UnaryExpr:
		return n.Pos(), "receive from " + quote(n.X)
	case *ast.RangeStmt:
		return n.Pos(), "range " + quote(n.X)
	case *ast.SelectStmt:
		return n.Pos(), "select"
	}
	return pos, "return"
}

func (p *Package) spellCall(call *ast.CallExpr) (start token.Pos, text string) {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.FuncLit:
		return fun.Pos(), "func literal"
	case *ast.SelectorExpr:
		file := p.ssa.Prog.Fset.File(fun.Pos())
		if file.Line(fun.Pos()) != file.Line(fun.Sel.Pos()) {
			return fun.Sel.Pos(), quote(fun)
		}
	case *ast.Ident:
		if fun.Name == "close" && len(call.Args) == 1 {
			return call.Pos(), quote(call)
		}
	}
	return call.Pos(), quote(call.Fun)
}

func quote(e ast.Expr) string {
	text := types.ExprString(e)
	if len(text) <= maxText {
		return text
	}
	if selector, ok := e.(*ast.SelectorExpr); ok {
		return "…." + selector.Sel.Name
	}
	return string([]rune(text)[:min(len([]rune(text)), maxText)]) + "…"
}

// nameAt returns the variable that is declared, or given the value made, at pos.
func (p *Package) nameAt(pos token.Pos) string {
	p.node(pos)
	return p.variables[pos]
}

// node returns the syntax of the instruction at pos.
func (p *Package) node(pos token.Pos) ast.Node {
	if p.syntax == nil {
		p.syntax, p.variables = map[token.Pos]ast.Node{}, map[token.Pos]string{}
		for _, file := range p.files {
			for n := range ast.Preorder(file) {
				p.indexNode(n)
			}
		}
	}
	return p.syntax[pos]
}

func (p *Package) indexNode(n ast.Node) {
	switch n := n.(type) {
	case *ast.CallExpr:
		p.syntax[n.Lparen] = n
	case *ast.SendStmt:
		p.syntax[n.Arrow] = n
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			p.syntax[n.OpPos] = n
		}
	case *ast.RangeStmt:
		p.syntax[n.For], p.syntax[n.Range] = n, n
	case *ast.SelectStmt:
		p.syntax[n.Select] = n
	case *ast.ValueSpec:
		for i, name := range n.Names {
			p.indexVariable(name, n.Values, i)
		}
	case *ast.AssignStmt:
		for i, lhs := range n.Lhs {
			if name, ok := lhs.(*ast.Ident); ok {
				p.indexVariable(name, n.Rhs, i)
			}
		}
	}
}

func (p *Package) indexVariable(name *ast.Ident, values []ast.Expr, i int) {
	p.variables[name.Pos()] = name.Name
	if i >= len(values) {
		return
	}
	value := values[i]
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	switch value := value.(type) {
	case *ast.CallExpr:
		p.variables[value.Lparen] = name.Name
	case *ast.CompositeLit:
		p.variables[value.Lbrace] = name.Name
	}
}
