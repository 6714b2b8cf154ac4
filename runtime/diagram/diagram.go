// Package diagram draws a snapshot of locks with Graphviz.
//
// The wait-for graph has an arrow from each waiting goroutine to its lock, and
// from each lock to its holders, so that a deadlock is a ring. The order graph
// has an arrow from each lock to those taken while it was held. Deadlocks, stuck
// waits and cycles are red, stalls are amber, and every arrow is labelled with a
// call site. The picture of a running process is headed by its verdict.
package diagram

import (
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const (
	ink       = "#24292f"
	muted     = "#6e7781"
	paper     = "#f6f8fa"
	red       = "#cf222e"
	paleRed   = "#ffebe9"
	amber     = "#9a6700"
	paleAmber = "#fff8c5"
	green     = "#1a7f37"
	purple    = "#8250df"
	font      = "Helvetica"
)

// WriteDOT writes the snapshot's wait-for graph and order graph in Graphviz's
// language. Like goroutines and like locks are drawn once, and a wait-for graph
// that is still too large to read says how much it leaves out. Any name is safe:
// it is drawn as text, with control characters escaped and great length cut.
func WriteDOT(w io.Writer, s graph.Snapshot) error { return Both.WriteDOT(w, s) }

// A Part is which of a snapshot's graphs to draw.
type Part string

// The parts. Order alone has no verdict, which is mostly about waits.
const (
	Both  Part = ""
	Waits Part = "waits"
	Order Part = "order"
)

// WriteDOT is the function [WriteDOT] for one part.
func (p Part) WriteDOT(w io.Writer, s graph.Snapshot) error {
	_, err := io.WriteString(w, p.draw(s).String())
	return err
}

func (p Part) draw(s graph.Snapshot) *digraph {
	g := newDigraph()
	g.set("rankdir", "LR", "pad", "0.2", "nodesep", "0.4")
	v := s.Verdict()
	var order []graph.Nesting
	if p != Waits {
		cycles, _ := v.Cycles()
		order = s.Nestings(cycles)
	}
	switch waits := p != Order && len(s.Goroutines) > 0; {
	case len(order) == 0 && !waits:
		note(g, nothing[p])
	case len(order) == 0:
		drawWaits(g, s, v)
	case !waits:
		drawOrder(g, s, order)
	default:
		drawWaits(cluster(g, "waits", "who waits for whom"), s, v)
		drawOrder(cluster(g, "order", "what is taken under what"), s, order)
	}
	// Source, joins and dumps are judged by the command that made them.
	if p != Order && s.PID != 0 {
		drawVerdict(g, v, s.Notes)
	}
	return g
}

var nothing = map[Part]string{Both: "no lock is held or nested", Waits: "no lock is held", Order: "no lock is nested"}

func note(g *digraph, text string) {
	g.node("note").set("shape", "plaintext", "label", label(text))
}

func cluster(g *digraph, id, title string) *digraph {
	c := g.subgraph(id)
	c.set("style", "rounded", "color", "#d0d7de", "labeljust", "l")
	caption(c, title)
	return c
}

func caption(g *digraph, text string) {
	g.set("label", label(text), "fontname", font, "fontsize", "12", "fontcolor", muted)
}

func drawLock(g *digraph, id string, lines ...string) node {
	n := g.node(id)
	n.set("label", label(lines...), "shape", "box", "style", "rounded,filled", "fillcolor", paper)
	return n
}

// A tone marks what is part of a fault.
type tone struct{ line, fill string }

var (
	alarm   = tone{red, paleRed}
	warning = tone{amber, paleAmber}
)

func (t tone) node(n node) { n.set("color", t.line, "fillcolor", t.fill, "penwidth", "2") }

func (t tone) edge(e attributes) { e.set("color", t.line, "fontcolor", t.line, "penwidth", "2") }

// maxLine keeps a label readable, and far below the length that breaks Graphviz.
const maxLine = 120

// Graphviz reads backslash escapes such as \N, and HTML entities, even in a
// plain label.
var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// label makes lines of any text into a label. All text enters a diagram here.
func label(lines ...string) string {
	var escaped []string
	for _, line := range lines {
		if line != "" {
			escaped = append(escaped, escaper.Replace(clip(graph.Printable(line))))
		}
	}
	return strings.Join(escaped, `\n`)
}

// clip ends a long line in a checksum of the whole, so that lines that differ still do.
func clip(line string) string {
	if len([]rune(line)) <= maxLine {
		return line
	}
	return fmt.Sprintf("%.*s…%08x", maxLine-9, line, crc32.ChecksumIEEE([]byte(line)))
}

// site returns a call site for a label, or "" if it is unknown.
func site(f graph.Frame) string {
	if f.File == "" {
		return ""
	}
	return f.Short()
}
