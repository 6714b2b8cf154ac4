package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// importName returns a name for package lock that nothing hides at any of the
// runs in file: that of an import it has, or else a free one.
func (s *source) importName(file *ast.File, runs []*run) string {
	scope := s.info.Scopes[file]
	means := func(name string, want types.Object) bool {
		return !slices.ContainsFunc(runs, func(r *run) bool {
			if r.file != file {
				return false
			}
			_, got := scope.Innermost(r.taking.pos).LookupParent(name, r.taking.pos)
			return got != want
		})
	}
	for _, spec := range file.Imports {
		if name := s.info.PkgNameOf(spec); name != nil && name.Imported().Path() == lockPath && means(name.Name(), name) {
			return name.Name()
		}
	}
	if means("lock", nil) {
		return "lock"
	}
	return firstFree("lockgraph", func(name string) bool { return means(name, nil) })
}

// addImport returns the edits that import package lock, laid out as gofmt
// would, or none if file has the import.
func (s *source) addImport(file *ast.File) []analysis.TextEdit {
	name, spec := s.importNames[file], strconv.Quote(lockPath)
	if s.info.Scopes[file].Lookup(name) != nil {
		return nil
	}
	if name != "lock" {
		spec = name + " " + spec
	}
	decl := lastImport(file)
	switch {
	case decl == nil:
		return insert(s.endOfLine(file, file.Name.End()), "\n\nimport "+spec)
	case !decl.Lparen.IsValid():
		only := decl.Specs[0]
		return slices.Concat(insert(only.Pos(), "(\n\t"), insert(s.endOfLine(file, only.End()), "\n\n\t"+spec+"\n)"))
	}
	return s.addToBlock(file, decl.Specs, spec)
}

// addToBlock sorts spec into the last group of specs, or after it if that is
// the standard library's.
func (s *source) addToBlock(file *ast.File, specs []ast.Spec, spec string) []analysis.TextEdit {
	i := len(specs) - 1
	if domain, _, _ := strings.Cut(importPath(specs[i]), "/"); !strings.Contains(domain, ".") {
		return insert(s.endOfLine(file, specs[i].End()), "\n\n\t"+spec)
	}
	for ; importPath(specs[i]) > lockPath; i-- {
		if i == 0 || s.line(specs[i].Pos()) > s.line(specs[i-1].End())+1 {
			return insert(specs[i].Pos(), spec+"\n\t")
		}
	}
	return insert(s.endOfLine(file, specs[i].End()), "\n\t"+spec)
}

func lastImport(file *ast.File) *ast.GenDecl {
	for _, decl := range slices.Backward(file.Decls) {
		if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.IMPORT && len(gen.Specs) > 0 {
			return gen
		}
	}
	return nil
}

func importPath(spec ast.Spec) string {
	return strings.Trim(spec.(*ast.ImportSpec).Path.Value, "\"`")
}

// endOfLine moves pos past a comment that follows it on its line.
func (s *source) endOfLine(file *ast.File, pos token.Pos) token.Pos {
	for _, group := range file.Comments {
		if group.Pos() >= pos && s.line(group.Pos()) == s.line(pos) {
			return group.End()
		}
	}
	return pos
}

func (s *source) line(pos token.Pos) int { return s.pass.Fset.PositionFor(pos, false).Line }

func insert(pos token.Pos, text string) []analysis.TextEdit {
	return []analysis.TextEdit{{Pos: pos, End: pos, NewText: []byte(text)}}
}
