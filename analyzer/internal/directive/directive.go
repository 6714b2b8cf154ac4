// Package directive parses //lockgraph: comments.
//
// There are three:
//
//	//lockgraph:order Bank.mu < Account.mu < audit.Log.mu
//	//lockgraph:leaf Logger.mu
//	//lockgraph:ignore CHECK reason
//
// The package knows their syntax and nothing else: it resolves no name and
// silences no finding. Its input is files parsed with comments.
package directive

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"strings"
)

// A Set is the directives of one package, each kind in source order.
type Set struct {
	Orders   []Order
	Leaves   []Leaf
	Ignores  []Ignore
	Problems []Problem
}

// A Problem is a comment that was meant as a directive and has no effect.
type Problem struct {
	Pos     token.Pos
	Message string
}

// Parse collects the directives of files. An ignore must name one of checks.
func Parse(fset *token.FileSet, files []*ast.File, checks []string) Set {
	p := parser{fset: fset, checks: checks}
	for _, file := range files {
		p.file = file
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if err := p.comment(group, comment); err != nil {
					p.Problems = append(p.Problems, Problem{Pos: comment.Pos(), Message: err.Error()})
				}
			}
		}
	}
	return p.Set
}

type parser struct {
	Set
	fset   *token.FileSet
	checks []string
	file   *ast.File
}

const (
	prefix     = "//lockgraph:"
	verbOrder  = "order"
	verbLeaf   = "leaf"
	verbIgnore = "ignore"
)

func (p *parser) comment(group *ast.CommentGroup, c *ast.Comment) error {
	rest, ok := strings.CutPrefix(c.Text, prefix)
	if !ok {
		return nearMiss(c.Text)
	}
	switch verb, args := cutWord(rest); verb {
	case verbOrder:
		return p.order(c, withoutComment(args))
	case verbLeaf:
		return p.leaf(c, withoutComment(args))
	case verbIgnore:
		return p.ignore(group, c, args)
	default:
		return fmt.Errorf("unknown directive %q: want %s, %s or %s", prefix+verb, prefix+verbOrder, prefix+verbLeaf, prefix+verbIgnore)
	}
}

// almost matches the openings that people write for a directive: other
// spacing, case or separator, or a block comment.
var almost = regexp.MustCompile(`(?i)^(?:/{2,}|/\*+)[\s\p{Zs}]*lock-?graph([\s\p{Zs}]*[:.;_-]?[\s\p{Zs}]*)(order|leaf|ignore)\b(.*)`)

// nearMiss returns an error if text is a directive but for how it opens.
func nearMiss(text string) error {
	m := almost.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	separator, verb, args := m[1], strings.ToLower(m[2]), m[3]
	// Prose may well open with "lockgraph order prints ...".
	if verb != verbIgnore && !strings.Contains(separator, ":") && !strings.Contains(args, "<") {
		return nil
	}
	opening := strings.TrimSuffix(m[0], args)
	return fmt.Errorf("%q is an ordinary comment and has no effect: write %s%s", opening, prefix, verb)
}

// cutWord splits s after its first word, and trims both parts.
func cutWord(s string) (word, rest string) {
	words := strings.Fields(s)
	if len(words) == 0 {
		return "", ""
	}
	_, rest, _ = strings.Cut(s, words[0])
	return words[0], strings.TrimSpace(rest)
}

// withoutComment drops a trailing comment from a directive's arguments.
func withoutComment(args string) string {
	for _, opener := range []string{"//", "/*"} {
		args, _, _ = strings.Cut(args, opener)
	}
	return strings.TrimSpace(args)
}
