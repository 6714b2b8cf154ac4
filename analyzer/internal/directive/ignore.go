package directive

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// An Ignore silences the findings of one check on some lines of its file.
//
// After code it covers its own line. On a line of its own it covers the line
// after its comment block, so several can be stacked. Where that line starts
// a simple statement that runs on, it covers all of the statement.
//
// A directive that lists several checks gives one Ignore for each.
type Ignore struct {
	Pos    token.Pos
	Check  string
	Reason string

	// From and To span the covered lines; To is just past the last. They
	// are positions, not line numbers, so //line comments and cgo do not
	// disturb them.
	From, To token.Pos
}

// Covers reports whether the ignore silences a finding of check at pos.
func (ig Ignore) Covers(check string, pos token.Pos) bool {
	return check == ig.Check && ig.From <= pos && pos < ig.To
}

const ignoreForm = prefix + verbIgnore + " CHECK reason"

func (p *parser) ignore(group *ast.CommentGroup, c *ast.Comment, args string) error {
	if withoutComment(args) == "" {
		return errors.New("ignore needs a check and a reason: " + ignoreForm)
	}
	checks, reason := cutChecks(args)
	for _, check := range checks {
		if !slices.Contains(p.checks, check) {
			return fmt.Errorf("ignore names no check: %q is not one of %s", check, strings.Join(p.checks, ", "))
		}
	}
	if reason == "" {
		return fmt.Errorf("ignore needs a reason: %s%s %s why this is safe", prefix, verbIgnore, strings.Join(checks, ","))
	}
	from, to := p.covered(group, c)
	for _, check := range checks {
		p.Ignores = append(p.Ignores, Ignore{Pos: c.Pos(), Check: check, Reason: reason, From: from, To: to})
	}
	return nil
}

// cutChecks splits "cycle, leak: reason" into its checks and its reason.
func cutChecks(args string) (checks []string, reason string) {
	list, reason := cutWord(args)
	for strings.HasSuffix(list, ",") && reason != "" {
		var next string
		next, reason = cutWord(reason)
		list += next
	}
	return strings.Split(strings.TrimRight(list, ":,"), ","), strings.TrimLeft(reason, "/-: \t")
}

// covered returns the span of the lines that the ignore c applies to.
func (p *parser) covered(group *ast.CommentGroup, c *ast.Comment) (from, to token.Pos) {
	l := lines{p.fset.File(c.Pos())}
	line := l.of(c.Pos())
	if !p.followsCode(l, c) {
		line = l.of(group.List[len(group.List)-1].Pos()) + 1
	}
	last := line
	ast.Inspect(p.file, func(n ast.Node) bool {
		if n == nil || l.of(n.Pos()) > line || l.of(n.End()) < line {
			return false
		}
		if l.of(n.Pos()) == line && isSimple(n) {
			last = max(last, l.of(n.End()))
		}
		return true
	})
	return l.start(line), l.start(last + 1)
}

// followsCode reports whether any syntax starts or ends before c on its line.
func (p *parser) followsCode(l lines, c *ast.Comment) bool {
	start, found := l.start(l.of(c.Pos())), false
	ast.Inspect(p.file, func(n ast.Node) bool {
		if _, isComment := n.(*ast.CommentGroup); n == nil || isComment || n.Pos() >= c.Pos() || n.End() <= start {
			return false
		}
		found = found || n.Pos() >= start || n.End() <= c.Pos()
		return !found
	})
	return found
}

// isSimple reports whether n is a statement with no statements inside it.
func isSimple(n ast.Node) bool {
	if _, ok := n.(ast.Stmt); !ok {
		return false
	}
	for inner := range ast.Preorder(n) {
		switch inner.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
			return false
		}
	}
	return true
}

// lines converts between the positions and the physical lines of a file.
type lines struct{ file *token.File }

func (l lines) of(pos token.Pos) int { return l.file.PositionFor(pos, false).Line }

func (l lines) start(line int) token.Pos {
	if line > l.file.LineCount() {
		return l.file.Pos(l.file.Size())
	}
	return l.file.LineStart(line)
}
