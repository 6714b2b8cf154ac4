package overlay

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
)

// A patch is a set of changes to one Go file. No change adds a line, so
// positions in stacks and debuggers still match the file in GOROOT.
//
// A lookup that fails records its cause and returns nil, which every method
// accepts, so that a recipe reads as a list of steps.
type patch struct {
	src   []byte
	file  *ast.File
	edits []edit
	err   error
}

// An edit replaces the bytes from start to end.
type edit struct {
	start, end token.Pos
	text       string
}

// A recipe makes the changes that one purpose needs.
type recipe = func(*patch)

// patched returns src as the recipes change it.
func patched(src []byte, recipes ...recipe) ([]byte, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("it does not parse: %w", err)
	}
	p := &patch{src: src, file: file}
	for _, r := range recipes {
		r(p)
	}
	if p.err != nil {
		return nil, p.err
	}
	slices.SortStableFunc(p.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	done := file.FileStart
	for _, e := range p.edits {
		out = append(append(out, src[done-file.FileStart:e.start-file.FileStart]...), e.text...)
		done = e.end
	}
	return append(out, src[done-file.FileStart:]...), nil
}

func (p *patch) fail(format string, args ...any) {
	p.err = cmp.Or(p.err, fmt.Errorf(format, args...))
}

func (p *patch) insert(at token.Pos, text string) { p.edits = append(p.edits, edit{at, at, text}) }

func (p *patch) replace(n ast.Node, text string) {
	p.edits = append(p.edits, edit{n.Pos(), n.End(), text})
}

// receiver returns a method's receiver type as it is written, or "" for a function.
func receiver(f *ast.FuncDecl) string {
	if f.Recv == nil {
		return ""
	}
	return types.ExprString(f.Recv.List[0].Type)
}

// method returns the method of that name, which has a body and a named receiver.
func (p *patch) method(recv, name string) *ast.FuncDecl {
	f := p.function(recv, name)
	if f != nil && (f.Body == nil || len(f.Recv.List[0].Names) == 0) {
		p.fail("(%s).%s has no body or no receiver", recv, name)
		return nil
	}
	return f
}

func (p *patch) function(recv, name string) *ast.FuncDecl {
	for _, decl := range p.file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == name && receiver(f) == recv {
			return f
		}
	}
	if recv != "" {
		name = "(" + recv + ")." + name
	}
	p.fail("it has no %s", name)
	return nil
}

// onlyMethods fails on an exported method that is not among those given.
func (p *patch) onlyMethods(recv string, known ...string) {
	for f := range nodes[*ast.FuncDecl](p.file) {
		if receiver(f) == recv && f.Name.IsExported() && !slices.Contains(known, f.Name.Name) {
			p.fail("(%s).%s is new, and would go untracked", recv, f.Name.Name)
		}
	}
}

// call returns a function's first call of another.
func (p *patch) call(f *ast.FuncDecl, callee string) *ast.CallExpr {
	if f == nil {
		return nil
	}
	for call := range nodes[*ast.CallExpr](f) {
		if types.ExprString(call.Fun) == callee {
			return call
		}
	}
	p.fail("%s does not call %s", f.Name.Name, callee)
	return nil
}

func (p *patch) rename(f *ast.FuncDecl, name string) {
	if f != nil {
		p.replace(f.Name, name)
	}
}

// prepend starts a method with statements, in which %[1]s is its receiver.
func (p *patch) prepend(f *ast.FuncDecl, statements string) {
	if f != nil {
		p.insert(f.Body.Lbrace+1, " "+fmt.Sprintf(statements, f.Recv.List[0].Names[0])+";")
	}
}

// append ends a method with statements, which must then be its only way out.
func (p *patch) append(f *ast.FuncDecl, statements string) {
	if f == nil {
		return
	}
	for range nodes[*ast.ReturnStmt](f) {
		p.fail("(%s).%s returns early", receiver(f), f.Name.Name)
	}
	p.insert(f.Body.Rbrace, "; "+fmt.Sprintf(statements, f.Recv.List[0].Names[0])+" ")
}

func (p *patch) structType(name string) *ast.StructType {
	for spec := range nodes[*ast.TypeSpec](p.file) {
		if s, ok := spec.Type.(*ast.StructType); ok && spec.Name.Name == name {
			return s
		}
	}
	p.fail("it has no struct %s", name)
	return nil
}

// field checks that a struct has a field, whose type is written as given.
func (p *patch) field(s *ast.StructType, name, typ string) {
	if s != nil && !slices.ContainsFunc(s.Fields.List, func(f *ast.Field) bool {
		return len(f.Names) == 1 && f.Names[0].Name == name && types.ExprString(f.Type) == typ
	}) {
		p.fail("it has no field %s %s", name, typ)
	}
}

// nodes yields the nodes of one type within root.
func nodes[N ast.Node](root ast.Node) func(yield func(N) bool) {
	return func(yield func(N) bool) {
		for node := range ast.Preorder(root) {
			if n, ok := node.(N); ok && !yield(n) {
				return
			}
		}
	}
}
