package diagram

// This file writes Graphviz's language. No library does that here because the overlay
// builds this package inside GOROOT, where there are no modules.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// attributes are those of a graph, a node or an edge. A value is a constant of ours or
// comes from [label], so it needs no escaping.
type attributes map[string]string

// set takes pairs of a name and a value.
func (a attributes) set(pairs ...string) attributes {
	for pair := range slices.Chunk(pairs, 2) {
		a[pair[0]] = pair[1]
	}
	return a
}

func (a attributes) String() string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		list = append(list, name+`="`+a[name]+`"`)
	}
	return "[" + strings.Join(list, ",") + "]"
}

// A statement gives attributes to what its id names.
type statement struct {
	attributes
	id string
}

type node = statement

// A digraph is the whole picture, or a cluster in it.
type digraph struct {
	statement
	clusters     []*digraph
	nodes, edges []statement
	// named finds the nodes and clusters of the whole picture by their keys.
	named *names
}

type names struct {
	nodes    map[string]node
	clusters map[string]*digraph
}

func newDigraph() *digraph {
	return &digraph{statement: statement{attributes{}, "digraph lockgraph"}, named: &names{map[string]node{}, map[string]*digraph{}}}
}

// node returns the node with that key, which it adds if there is none.
func (g *digraph) node(key string) node {
	n, known := g.named.nodes[key]
	if !known {
		n = node{pen("12"), "n" + strconv.Itoa(len(g.named.nodes)+1)}
		g.named.nodes[key], g.nodes = n, append(g.nodes, n)
	}
	return n
}

// subgraph is node for a cluster.
func (g *digraph) subgraph(key string) *digraph {
	c, known := g.named.clusters[key]
	if !known {
		c = &digraph{statement: statement{attributes{}, "subgraph cluster_" + strconv.Itoa(len(g.named.clusters)+1)}, named: g.named}
		g.named.clusters[key], g.clusters = c, append(g.clusters, c)
	}
	return c
}

func (g *digraph) edge(from, to node, text string) attributes {
	e := statement{pen("10").set("label", text), from.id + "->" + to.id}
	g.edges = append(g.edges, e)
	return e.attributes
}

func pen(size string) attributes {
	return attributes{"fontname": font, "fontsize": size, "fontcolor": ink, "color": muted}
}

func (g *digraph) String() string {
	var b strings.Builder
	g.write(&b, "")
	return b.String()
}

// write gives a graph's attributes after its clusters, which would inherit them.
func (g *digraph) write(b *strings.Builder, indent string) {
	fmt.Fprintf(b, "%s%s {\n", indent, g.id)
	for _, c := range g.clusters {
		c.write(b, indent+"\t")
	}
	for _, s := range slices.Concat([]statement{{g.attributes, "graph"}}, g.nodes, g.edges) {
		fmt.Fprintf(b, "%s\t%s%s;\n", indent, s.id, s.attributes)
	}
	fmt.Fprintf(b, "%s}\n", indent)
}
