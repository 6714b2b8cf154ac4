package analyzer

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkDirectives puts the declared orders in force, and reports the directives
// that cannot do what they say.
func (c *check) checkDirectives(set directive.Set) {
	c.importOrders()
	for _, p := range set.Problems {
		c.badDirective(p.Pos, p.Message)
	}
	for _, o := range set.Orders {
		chain := c.resolveChain(o)
		for i := 1; i < len(chain); i++ {
			c.declare(summary.Order{Before: chain[i-1], After: chain[i], Position: c.pass.Fset.Position(o.Pos)}, o.Pos)
		}
	}
}

// importOrders adds the declarations of imports. Two that contradict each other,
// and that no import sees together, are reported where the second comes in.
func (c *check) importOrders() {
	home := map[token.Position]string{}
	for _, u := range c.world.Units {
		for _, o := range u.Orders {
			home[o.Position] = u.Path
			against := c.declared.Add(o)
			if slices.ContainsFunc(against, func(a summary.Order) bool { return !c.imports.together(u.Path, home[a.Position]) }) {
				message := place(o.Position) + ": " + contradiction(o, against, c.path)
				c.report(Directive, c.imports.leadingTo(u.Path), evidence{message: message, locks: []ident.Class{o.Before, o.After}})
			}
		}
	}
}

func (c *check) declare(o summary.Order, pos token.Pos) {
	if against := c.declared.Add(o); len(against) > 0 {
		c.badDirective(pos, contradiction(o, against, c.path), o.Before, o.After)
	} else {
		c.unit.Orders = append(c.unit.Orders, o)
	}
}

func contradiction(o summary.Order, against []summary.Order, pkg string) string {
	var others []string
	for _, a := range against {
		others = append(others, fmt.Sprintf("%s < %s (%s)", a.Before.In(pkg), a.After.In(pkg), place(a.Position)))
	}
	return fmt.Sprintf("the order %s < %s contradicts %s", o.Before.In(pkg), o.After.In(pkg), strings.Join(others, " and "))
}

func (c *check) badDirective(pos token.Pos, message string, locks ...ident.Class) {
	c.report(Directive, summary.NewSite(c.pass.Fset, pos, c.path, "", ""), evidence{message: message, locks: locks})
}

// resolveChain returns the classes of the names that are right, so that one
// slip does not undo the rest of a declaration.
func (c *check) resolveChain(o directive.Order) (chain []ident.Class) {
	for _, name := range o.Chain {
		switch classes := c.resolve(name); len(classes) {
		case 0:
			c.badDirective(o.Pos, fmt.Sprintf("the order names %s, which is no lock of this package or of one it imports%s", name, c.hint(name)))
		case 1:
			chain = append(chain, classes[0])
		default:
			c.badDirective(o.Pos, fmt.Sprintf("the order names %s, which can be %s or %s; write one of these", name, fullName(classes[0]), fullName(classes[1])))
		}
	}
	return chain
}
