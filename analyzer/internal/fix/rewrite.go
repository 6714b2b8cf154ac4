package fix

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// chooseNames picks the names that rewriting runs will declare. It picks them
// for all runs at once, so that any set of fixes can be applied together.
func (s *source) chooseNames(runs []*run) {
	taken := make(map[ast.Node]map[string]bool) // by top-level declaration
	for _, r := range runs {
		if _, ok := s.importNames[r.file]; !ok {
			s.importNames[r.file] = s.importName(r.file, runs)
		}
		if len(r.releases) == 0 {
			continue
		}
		decl := enclosing(r.block, (*ast.FuncDecl)(nil), (*ast.File)(nil))
		if taken[decl] == nil {
			taken[decl] = identifiers(decl)
		}
		r.release = firstFree("release", func(name string) bool { return !taken[decl][name] })
		taken[decl][r.release] = true
	}
}

// firstFree returns the first of base, base2, base3 and so on that is free.
func firstFree(base string, free func(string) bool) string {
	name := base
	for i := 2; !free(name); i++ {
		name = base + strconv.Itoa(i)
	}
	return name
}

// rewrite returns the fix for one group's runs, if their locks are private.
func (s *source) rewrite(runs []*run) (analysis.SuggestedFix, bool) {
	fix := analysis.SuggestedFix{Message: s.message()}
	for i, r := range runs {
		if slices.ContainsFunc(r.takes, func(take operation) bool { return !s.private(take.lock) }) {
			return analysis.SuggestedFix{}, false
		}
		if i == 0 || runs[i-1].file != r.file {
			fix.TextEdits = append(fix.TextEdits, s.addImport(r.file)...)
		}
		fix.TextEdits = append(fix.TextEdits, s.edits(r)...)
	}
	return fix, true
}

// message cannot consult go.mod: go vet would not rerun the analyzer when it
// changes. A package that imports the module already needs no reminder.
func (s *source) message() string {
	const message = "take the locks through lock.InOrder"
	if slices.ContainsFunc(s.pass.Pkg.Imports(), func(p *types.Package) bool { return strings.HasPrefix(p.Path(), modulePath+"/") }) {
		return message
	}
	return message + " (then, if go.mod does not require it yet: go get " + lockPath + ")"
}

func (s *source) edits(r *run) []analysis.TextEdit {
	var args []string
	for _, take := range r.takes {
		args = append(args, take.locker())
	}
	call := fmt.Sprintf("%s.InOrder(%s)", s.importNames[r.file], strings.Join(args, ", "))
	if len(r.releases) == 0 {
		return []analysis.TextEdit{s.replace(r.file, r.taking, "defer "+call+"()")}
	}
	edits := []analysis.TextEdit{s.replace(r.file, r.taking, r.release+" := "+call)}
	for _, release := range r.releases {
		edits = append(edits, s.replace(r.file, release, r.release+"()"))
	}
	return edits
}

// locker spells the operation's lock as a sync.Locker.
func (op operation) locker() string {
	switch text := types.ExprString(op.expr); {
	case op.read:
		return text + ".RLocker()"
	case isPointer(op.lock.Type()):
		return text
	default:
		return "&" + text
	}
}

// replace puts stmt in place of old. The comments within old go above it.
func (s *source) replace(file *ast.File, old span, stmt string) analysis.TextEdit {
	var lines []string
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if old.contains(comment.Pos()) {
				lines = append(lines, comment.Text)
			}
		}
	}
	indent := strings.Repeat("\t", s.pass.Fset.PositionFor(old.pos, false).Column-1)
	return analysis.TextEdit{Pos: old.pos, End: old.end, NewText: []byte(strings.Join(append(lines, stmt), "\n"+indent))}
}
