package build

import (
	"fmt"
	"go/token"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// A declarer puts the directives of a package in the record's terms.
type declarer struct {
	*builder
	record.Directives
	orders []directive.Order
	leaves []directive.Leaf
}

func (b *builder) parseDirectives() *declarer {
	var checks []string
	for _, check := range directive.Checks() {
		checks = append(checks, string(check))
	}
	set := directive.Parse(b.Fset, b.Files, checks)
	d := &declarer{builder: b, orders: set.Orders, leaves: set.Leaves}
	for _, p := range set.Problems {
		d.problem(p.Pos, p.Message)
	}
	for _, i := range set.Ignores {
		file := b.Fset.File(i.Pos)
		d.Ignores = append(d.Ignores, record.Ignore{At: b.NewSite(i.Pos, "", ""), Check: i.Check, From: file.Offset(i.From), To: file.Offset(i.To)})
	}
	return d
}

// declare adds the orders that the files of the program's layer declare.
func (d *declarer) declare() {
	for _, o := range d.orders {
		if at := d.NewSite(o.Pos, "", ""); at.InTest() == d.prog.Test {
			chain := d.resolveChain(o.Pos, o.Chain...)
			for i := 1; i < len(chain); i++ {
				d.prog.Orders = append(d.prog.Orders, record.Order{Before: chain[i-1], After: chain[i], At: at})
			}
		}
	}
	for _, leaf := range d.leaves {
		if at := d.NewSite(leaf.Pos, "", ""); at.InTest() == d.prog.Test {
			for _, class := range d.resolveChain(leaf.Pos, leaf.Name) {
				d.prog.Orders = append(d.prog.Orders, record.Order{After: class, At: at})
			}
		}
	}
}

func (d *declarer) problem(pos token.Pos, message string) {
	d.Problems = append(d.Problems, record.Problem{At: d.NewSite(pos, "", ""), Message: message})
}

// resolveChain returns the classes of the names that are right, so that one
// mistake does not undo the rest of a declaration.
func (d *declarer) resolveChain(pos token.Pos, names ...directive.Name) (chain []ident.Class) {
	for _, name := range names {
		switch classes := d.resolve(name); len(classes) {
		case 0:
			d.problem(pos, fmt.Sprintf("the order names %s, which is no lock of this package or of one it imports%s", name, d.hint(name)))
		case 1:
			chain = append(chain, classes[0])
		default:
			d.problem(pos, fmt.Sprintf("the order names %s, which can be %s or %s; write one of these", name, record.FullName(classes[0]), record.FullName(classes[1])))
		}
	}
	return chain
}
