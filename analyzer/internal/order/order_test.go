package order_test

import (
	"fmt"
	"go/token"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

func class(n int) ident.Class { return ident.Class{Pkg: "p", Name: fmt.Sprint("mu", n)} }

// A builder makes edges, each at a line of its own.
type builder struct{ line int }

func (b *builder) end(n int) record.End {
	b.line++
	site := &summary.Site{Position: token.Position{Filename: "p.go", Line: b.line}}
	return record.End{Node: record.Node{Class: class(n)}, Trace: summary.At(site)}
}

func (b *builder) edge(from, to int) *record.Edge {
	return &record.Edge{From: b.end(from), To: b.end(to)}
}

func blamed(edges []*record.Edge, declared *order.Declared) (found []*record.Edge) {
	g := order.Graph{Own: edges, Declared: declared, Written: func(ident.Class) (bool, assume.Set) { return true, 0 }}
	for _, inversion := range g.Inversions() {
		found = append(found, inversion.Edge)
	}
	return found
}

// acyclic peels off the edges that nothing leads to.
func acyclic(edges []*record.Edge) bool {
	for len(edges) > 0 {
		rest := slices.DeleteFunc(slices.Clone(edges), func(e *record.Edge) bool {
			return !slices.ContainsFunc(edges, func(in *record.Edge) bool { return in.To.Node == e.From.Node })
		})
		if len(rest) == len(edges) {
			return false
		}
		edges = rest
	}
	return true
}

func TestEveryInversionIsACycleAndNoneRemains(t *testing.T) {
	const locks = 5
	for seed := range uint64(300) {
		random, b := rand.New(rand.NewPCG(seed, 0)), &builder{}
		var edges []*record.Edge
		for range 2 + random.IntN(10) {
			from := random.IntN(locks)
			edges = append(edges, b.edge(from, (from+1+random.IntN(locks-1))%locks))
		}
		g := order.Graph{Own: slices.Clone(edges), Declared: &order.Declared{}, Written: func(ident.Class) (bool, assume.Set) { return true, 0 }}
		for _, inversion := range g.Inversions() {
			if acyclic(append(slices.Clone(inversion.Back), inversion.Edge)) {
				t.Fatalf("seed %d: the evidence is no cycle", seed)
			}
			edges = slices.DeleteFunc(edges, func(e *record.Edge) bool { return e == inversion.Edge })
		}
		if !acyclic(edges) {
			t.Fatalf("seed %d: a cycle is left unreported", seed)
		}
	}
}

func TestTheRarerOrderIsBlamed(t *testing.T) {
	b := &builder{}
	odd := b.edge(1, 0)
	if got := blamed([]*record.Edge{odd, b.edge(0, 1), b.edge(0, 1)}, &order.Declared{}); !slices.Equal(got, []*record.Edge{odd}) {
		t.Errorf("blamed %v, want only the one place that takes 1 before 0", got)
	}
}

func TestADeclarationOutweighsAnyMajority(t *testing.T) {
	b, declared := &builder{}, &order.Declared{}
	declared.Add(record.Order{Before: class(1), After: class(0)})
	many := []*record.Edge{b.edge(0, 1), b.edge(0, 1)}
	if got := blamed(append(slices.Clone(many), b.edge(1, 0)), declared); !slices.Equal(got, many) {
		t.Errorf("blamed %v, want both places that go against the declaration", got)
	}
}

func TestOneEarlyInversionDoesNotCondemnAllThatItContradicts(t *testing.T) {
	b := &builder{}
	odd := b.edge(9, 0)
	edges := []*record.Edge{odd}
	for middle := 1; middle <= 3; middle++ {
		edges = append(edges, b.edge(middle, 9), b.edge(middle, 9), b.edge(0, middle))
	}
	if got := blamed(edges, &order.Declared{}); !slices.Equal(got, []*record.Edge{odd}) {
		t.Errorf("blamed %d edges, want only the odd one", len(got))
	}
}
