package join

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An instance is one lock of one run, with what its edges tell about it.
type instance struct {
	graph.Lock
	// classes lists what the source allows it to be; nil if the source is silent.
	classes []analyzer.Class
	// sites lists where it was taken.
	sites []site
}

// narrow keeps the classes that agree with new evidence. Evidence that
// contradicts all the rest is ignored.
func (x *instance) narrow(classes []analyzer.Class) {
	both := slices.DeleteFunc(slices.Clone(x.classes), func(c analyzer.Class) bool { return !slices.Contains(classes, c) })
	if x.classes == nil {
		x.classes = classes
	} else if len(both) > 0 {
		x.classes = both
	}
}

// A key is what makes locks of different runs, and of the source, the same.
// Exactly one of its parts is set.
type key struct {
	class analyzer.Class
	// declared is a class that a snapshot itself gives.
	declared struct{ pkg, class string }
	name     string
	site     site
	// alone is for an instance about which nothing is known.
	alone *instance
}

// nodes numbers the locks of the joined graph.
type nodes struct {
	ids   map[key]graph.LockID
	locks []graph.Lock
	// sameLock unites the sites that take the same lock.
	sameLock graph.Partition[site]
}

func (n *nodes) get(id graph.LockID) graph.Lock { return n.locks[id-1] }

func (n *nodes) id(k key) graph.LockID {
	if n.ids[k] == 0 {
		n.ids[k] = graph.LockID(len(n.locks) + 1)
		l := graph.Lock{ID: n.ids[k], Name: k.name, Class: k.declared.class, Package: cmp.Or(k.class.Package, k.declared.pkg)}
		if k.class != (analyzer.Class{}) {
			l.Class = k.class.String()
		}
		n.locks = append(n.locks, l)
	}
	return n.ids[k]
}

// A view decides which instances are one lock.
type view func(*instance) graph.LockID

// byClass prefers the source's class to a name.
func (n *nodes) byClass(x *instance) graph.LockID {
	if len(x.classes) == 1 {
		return n.of(x, key{class: x.classes[0]})
	}
	return n.byName(x)
}

// byName prefers a name, which can tell the locks of one class apart.
func (n *nodes) byName(x *instance) graph.LockID {
	var k key
	switch {
	case x.Name != "":
		k.name = x.Name
	case len(x.classes) == 1:
		k.class = x.classes[0]
	case x.Class != "":
		k.declared.pkg, k.declared.class = x.Package, x.Class
	case len(x.sites) > 0:
		k.site = n.sameLock.Find(x.sites[0])
	default:
		k.alone = x
	}
	return n.of(x, k)
}

// of returns the node for a key, which learns from the instance.
func (n *nodes) of(x *instance, k key) graph.LockID {
	id := n.id(k)
	l := &n.locks[id-1]
	l.Kind, l.Written = cmp.Or(l.Kind, x.Kind), l.Written || x.Written
	if k.site != (site{}) && l.Spelling == "" {
		l.Spelling = fmt.Sprintf("%s (%s)", cmp.Or(x.Spelling, "lock"), graph.Frame{File: k.site.file, Line: k.site.line}.Short())
	}
	return id
}

// unite records that an instance which nothing else identifies is the lock of all its sites.
func (n *nodes) unite(x *instance) {
	if x.Name != "" || x.Class != "" || len(x.classes) == 1 {
		return
	}
	for _, s := range x.sites {
		a, b := n.sameLock.Find(x.sites[0]), n.sameLock.Find(s)
		if cmp.Or(strings.Compare(a.file, b.file), cmp.Compare(a.line, b.line)) > 0 {
			a, b = b, a
		}
		n.sameLock.Union(a, b)
	}
}

// portable returns a frame's site in a form that does not depend on where the
// binary was built: the package's import path stands for the directory.
func portable(f graph.Frame) site {
	head, _, _ := strings.Cut(f.Func, "[")
	dir, last := path.Split(head)
	if pkg, _, _ := strings.Cut(last, "."); pkg != "" && dir+pkg != "main" {
		return site{dir + pkg + "/" + path.Base(f.File), f.Line}
	}
	return siteOf(f)
}
