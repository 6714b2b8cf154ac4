package directive

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An Order declares that each lock of Chain is taken before the next.
type Order struct {
	Pos   token.Pos
	Chain []Name // at least two
}

// A Leaf declares that a lock may be taken under any other, and none under it.
type Leaf struct {
	Pos  token.Pos
	Name Name
}

// A Name is a lock class as a directive spells it: Account.mu, bank.Account.mu,
// example.com/bank.Account.mu or "gopkg.in/bank.v2".Account.mu.
type Name struct {
	// Path is the import path, if the name has a slash or quotes to show
	// that it starts with one. Without quotes it ends at the first dot after
	// the last slash.
	Path string

	// Parts are the identifiers that follow. Without a Path, the first may
	// be the name of a package.
	Parts []string
}

// String spells the name so that it parses back to itself.
func (n Name) String() string {
	parts := strings.Join(n.Parts, ".")
	slash := strings.LastIndexByte(n.Path, '/')
	switch {
	case n.Path == "":
		return parts
	case slash < 0 || strings.Contains(n.Path[slash:], "."):
		return strconv.Quote(n.Path) + "." + parts
	}
	return n.Path + "." + parts
}

const orderForm = prefix + verbOrder + " Outer.mu < Inner.mu"

func (p *parser) order(c *ast.Comment, args string) error {
	if strings.Contains(args, ">") || strings.Contains(args, "<=") {
		return errors.New(`order joins locks with "<" only, the one taken first on the left: ` + orderForm)
	}
	words := strings.Split(args, "<")
	if len(words) < 2 {
		return errors.New(`order needs two or more locks joined by "<": ` + orderForm)
	}
	order := Order{Pos: c.Pos()}
	for _, word := range words {
		name, err := parseName(strings.TrimSpace(word))
		if err != nil {
			return err
		}
		order.Chain = append(order.Chain, name)
	}
	p.Orders = append(p.Orders, order)
	return nil
}

func (p *parser) leaf(c *ast.Comment, args string) error {
	if args == "" || strings.ContainsAny(args, "<, \t") {
		return errors.New(`leaf takes one lock, and a remark only after "//": ` + prefix + verbLeaf + " Logger.mu")
	}
	name, err := parseName(args)
	if err == nil {
		p.Leaves = append(p.Leaves, Leaf{c.Pos(), name})
	}
	return err
}

func parseName(word string) (Name, error) {
	if word == "" {
		return Name{}, errors.New(`order needs a lock on each side of "<": ` + orderForm)
	}
	if strings.ContainsFunc(word, unicode.IsSpace) {
		return Name{}, fmt.Errorf(`%q is not one lock: join locks with "<", and start a remark with "//"`, word)
	}
	path, rest := cutPath(word)
	name := Name{Path: path, Parts: strings.Split(rest, ".")}
	if slices.ContainsFunc(name.Parts, func(part string) bool { return !token.IsIdentifier(part) }) {
		return Name{}, fmt.Errorf("%q is not a lock's name: want Type.field or a package variable, after the package if it is another", word)
	}
	return name, nil
}

// cutPath splits the import path, if there is one, from the front of a name.
func cutPath(word string) (path, rest string) {
	if quoted, ok := strings.CutPrefix(word, `"`); ok {
		path, rest, _ = strings.Cut(quoted, `".`)
		return path, rest
	}
	slash := strings.LastIndexByte(word, '/')
	if slash < 0 {
		return "", word
	}
	last, rest, _ := strings.Cut(word[slash:], ".")
	return word[:slash] + last, rest
}
