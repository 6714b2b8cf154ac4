package page

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A ring is a cycle laid out on an ellipse, ready to be written as SVG.
type ring struct {
	Beads []bead
	// Centre is the text in the middle.
	Centre []string
	View   box
}

// Size is the CSS class that says in how narrow a card the ring is still legible.
// In a narrower one, the beads are listed instead.
func (r *ring) Size() string {
	switch {
	case r.View.W <= 520:
		return "small"
	case r.View.W <= 820:
		return "medium"
	case r.View.W <= 1140:
		return "large"
	}
	return "huge"
}

// A bead is one node of a ring, with the arrow that leads to the next.
type bead struct {
	Name, Detail string
	// Title is the name in full.
	Title string
	Shape shape
	Box   box
	Arrow arrow
}

// A shape is the CSS class of a bead.
type shape string

const (
	goroutineBead shape = "goroutine"
	lockBead      shape = "lock"
	gapBead       shape = "gap" // stands for the rest of a long ring
)

type arrow struct {
	Verb, Site string
	Dashed     bool
	Path, Head string
	Label      point
	Anchor     string
}

type point struct{ X, Y int }

type box struct{ X, Y, W, H int }

func (b box) Centre() point { return point{b.X + b.W/2, b.Y + b.H/2} }

func (b box) grown(by int) box { return box{b.X - by, b.Y - by, b.W + 2*by, b.H + 2*by} }

func (b box) contains(p point) bool { return b.overlaps(box{p.X, p.Y, 0, 0}) }

func (b box) overlaps(c box) bool {
	return b.X <= c.X+c.W && c.X <= b.X+b.W && b.Y <= c.Y+c.H && c.Y <= b.Y+b.H
}

func (b box) union(c box) box {
	x, y := min(b.X, c.X), min(b.Y, c.Y)
	return box{x, y, max(b.X+b.W, c.X+c.W) - x, max(b.Y+b.H, c.Y+c.H) - y}
}

// Measures in pixels. Text is monospaced, so that its width is known here.
const (
	maxBeads   = 10
	charWidth  = 8
	lineHeight = 16
	minArrow   = 48
)

// inch is a step along the ellipse, as a fraction of a turn.
const inch = 1.0 / 2048

// newRing lays the beads out clockwise from the left, on the smallest ellipse
// that leaves room for every arrow.
func newRing(beads []bead, centre ...string) *ring {
	if len(beads) > maxBeads {
		beads = append(beads[:maxBeads-1], bead{Name: fmt.Sprintf("%d more steps", len(beads)-maxBeads+1), Shape: gapBead})
	}
	var texts []*string
	for i := range beads {
		b := &beads[i]
		b.Title, texts = graph.Printable(b.Name), append(texts, &b.Name, &b.Arrow.Site)
	}
	shorten(texts)
	r := &ring{Beads: beads, Centre: centre}
	for radius := 150.0; !r.layOut(ellipse{radius, radius * min(0.4+0.07*float64(len(beads)), 0.72)}); {
		radius += 10
	}
	r.View = r.View.grown(lineHeight)
	return r
}

func width(lines ...string) (widest int) {
	for _, line := range lines {
		columns := 0
		for _, r := range line {
			if columns++; r >= '⺀' { // CJK and emoji are twice as wide.
				columns++
			}
		}
		widest = max(widest, columns*charWidth)
	}
	return widest
}

type ellipse struct{ rx, ry float64 }

// at returns the point that lies a fraction of the way round.
func (e ellipse) at(turn float64) point {
	sin, cos := math.Sincos(math.Pi + 2*math.Pi*turn)
	return point{int(math.Round(e.rx * cos)), int(math.Round(e.ry * sin))}
}

// layOut places everything, and reports whether it fits.
func (r *ring) layOut(e ellipse) bool {
	r.View = box{-int(e.rx), -int(e.ry), int(2 * e.rx), int(2 * e.ry)}
	return r.placeBeads(e) && r.placeArrows(e)
}

func (r *ring) placeBeads(e ellipse) bool {
	middle := width(r.Centre...)
	taken := []box{{-middle / 2, 0, middle, 0}}
	for i := range r.Beads {
		b, c := &r.Beads[i], e.at(float64(i)/float64(len(r.Beads)))
		w, h := width(b.Name, b.Detail)+28, 46
		b.Box = box{c.X - w/2, c.Y - h/2, w, h}
		if slices.ContainsFunc(taken, b.Box.grown(lineHeight).overlaps) {
			return false
		}
		taken, r.View = append(taken, b.Box), r.View.union(b.Box)
	}
	return true
}

func (r *ring) placeArrows(e ellipse) bool {
	step := 1 / float64(len(r.Beads))
	for i := range r.Beads {
		b := &r.Beads[i]
		from, to := e.between(float64(i)*step, step, b.Box, r.Beads[(i+1)%len(r.Beads)].Box)
		if from >= to || distance(e.at(from), e.at(to)) < minArrow {
			return false
		}
		b.Arrow.draw(e, from, to)
		r.View = r.View.union(r.label(&b.Arrow, e, (from+to)/2))
	}
	return true
}

// between returns the part of an arc that lies clear of the boxes at its ends.
func (e ellipse) between(start, length float64, a, b box) (from, to float64) {
	from, to = start, start+length
	for from < to && a.grown(4).contains(e.at(from)) {
		from += inch
	}
	for from < to && b.grown(4).contains(e.at(to)) {
		to -= inch
	}
	return from, to
}

func distance(a, b point) float64 { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) }

// label puts an arrow's label outside the ring, clear of every bead, and returns its box.
func (r *ring) label(a *arrow, e ellipse, turn float64) box {
	for e = (ellipse{e.rx + 14, e.ry + 26}); ; e = (ellipse{e.rx + 2, e.ry + 2}) {
		label := a.placeLabel(e, turn)
		if !slices.ContainsFunc(r.Beads, func(b bead) bool { return b.Box.grown(3).overlaps(label) }) {
			return label
		}
	}
}

func (a *arrow) draw(e ellipse, from, to float64) {
	const headLength = 11
	neck := to
	for distance(e.at(neck), e.at(to)) < headLength {
		neck -= inch
	}
	start, base, tip, large := e.at(from), e.at(neck), e.at(to), 0
	if neck-from > 0.5 {
		large = 1
	}
	a.Path = fmt.Sprintf("M%d %dA%.0f %.0f 0 %d 1 %d %d", start.X, start.Y, e.rx, e.ry, large, base.X, base.Y)
	across := point{(base.Y - tip.Y) / 2, (tip.X - base.X) / 2}
	a.Head = fmt.Sprintf("%d,%d %d,%d %d,%d", tip.X, tip.Y, base.X+across.X, base.Y+across.Y, base.X-across.X, base.Y-across.Y)
}

func (a *arrow) placeLabel(e ellipse, turn float64) box {
	at, w := e.at(turn), width(a.Verb, a.Site)
	a.Label = at
	switch side := float64(at.X) / e.rx; {
	case side > 0.3:
		a.Anchor = "start"
		return box{at.X, at.Y - lineHeight, w, 2 * lineHeight}
	case side < -0.3:
		a.Anchor = "end"
		return box{at.X - w, at.Y - lineHeight, w, 2 * lineHeight}
	}
	a.Anchor = "middle"
	return box{at.X - w/2, at.Y - lineHeight, w, 2 * lineHeight}
}
