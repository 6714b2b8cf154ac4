// Package diagram draws a snapshot of locks with Graphviz.
//
// The wait-for graph has an arrow from each waiting goroutine to its lock, and
// from each lock to its holders, so that a deadlock is a ring. The order graph
// has an arrow from each lock to those taken while it was held. Deadlocks and
// cycles are red, and every arrow is labelled with a call site.
package diagram

import (
	"io"
	"strings"

	"github.com/emicklei/dot"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const (
	ink     = "#24292f"
	muted   = "#6e7781"
	paper   = "#f6f8fa"
	red     = "#cf222e"
	paleRed = "#ffebe9"
	green   = "#1a7f37"
	purple  = "#8250df"
	font    = "Helvetica"
)

// WriteDOT writes the snapshot's wait-for graph and order graph in Graphviz's
// language. Like goroutines and like locks are drawn once, and a wait-for graph
// that is still too large to read says how much it leaves out. Any name is safe:
// it is drawn as text, with control characters escaped and great length cut.
func WriteDOT(w io.Writer, s graph.Snapshot) error {
	_, err := io.WriteString(w, draw(s).String())
	return err
}

func draw(s graph.Snapshot) *dot.Graph {
	g := dot.NewGraph(dot.Directed).ID("lockgraph")
	g.Attrs("rankdir", "LR", "pad", "0.2", "nodesep", "0.4")
	g.NodeInitializer(func(n dot.Node) { n.Attrs("fontname", font, "fontsize", "12", "fontcolor", ink, "color", muted) })
	g.EdgeInitializer(func(e dot.Edge) { e.Attrs("fontname", font, "fontsize", "10", "fontcolor", ink, "color", muted) })
	cycles, _ := s.Cycles()
	order := s.Nestings(cycles)
	switch {
	case len(order) == 0 && len(s.Goroutines) == 0:
		caption(g, "no lock is held or nested")
	case len(order) == 0:
		drawWaits(g, s)
	case len(s.Goroutines) == 0:
		drawOrder(g, s, order)
	default:
		drawWaits(cluster(g, "waits", "who waits for whom"), s)
		drawOrder(cluster(g, "order", "what is taken under what"), s, order)
	}
	return g
}

func cluster(g *dot.Graph, id, title string) *dot.Graph {
	c := g.Subgraph(id, dot.ClusterOption{})
	c.Attrs("style", "rounded", "color", "#d0d7de", "labeljust", "l")
	caption(c, title)
	return c
}

func caption(g *dot.Graph, text string) {
	g.Attrs("label", label(text), "fontname", font, "fontsize", "12", "fontcolor", muted)
}

func drawLock(g *dot.Graph, id string, lines ...string) dot.Node {
	n := g.Node(id)
	n.Attrs("label", label(lines...), "shape", "box", "style", "rounded,filled", "fillcolor", paper)
	return n
}

func alarmNode(n dot.Node) { n.Attrs("color", red, "fillcolor", paleRed, "penwidth", "2") }

func alarmEdge(e dot.Edge) { e.Attrs("color", red, "fontcolor", red, "penwidth", "2") }

// maxLine keeps a label readable, and far below the length that breaks Graphviz.
const maxLine = 120

// Graphviz reads backslash escapes such as \N, and HTML entities, even in a
// plain label.
var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// label makes lines of any text into a label. All text enters a diagram here.
func label(lines ...string) dot.Literal {
	var escaped []string
	for _, line := range lines {
		runes := []rune(graph.Printable(line))
		if len(runes) > maxLine {
			runes = append(runes[:maxLine-1], '…')
		}
		if len(runes) > 0 {
			escaped = append(escaped, escaper.Replace(string(runes)))
		}
	}
	return dot.Literal(`"` + strings.Join(escaped, `\n`) + `"`)
}

// site returns a call site for a label, or "" if it is unknown.
func site(f graph.Frame) string {
	if f.File == "" {
		return ""
	}
	return f.Short()
}
