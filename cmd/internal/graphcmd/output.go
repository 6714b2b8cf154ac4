package graphcmd

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/render"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A result is the graph to show.
type result struct {
	graph.Snapshot
	// compared says that runs were compared with source, so that there is coverage.
	compared bool
	// incomplete says why some of the source is missing.
	incomplete error
}

func (r result) deadlocks() []graph.Report {
	if !r.Classes {
		return r.Verdict().Deadlocks
	}
	return slices.DeleteFunc(slices.Clone(r.Reports), func(r graph.Report) bool { return r.Kind != graph.Deadlock && r.Kind != graph.Stuck })
}

func (r result) write(ctx context.Context, env *cli.Env, format render.Format) error {
	switch {
	case format != render.Text:
		return render.Write(ctx, env.Stdout, format, r.Snapshot)
	case !r.Classes:
		return r.WriteText(env.Stdout)
	}
	t := text{env: env, locks: r.Index()}
	t.result(r)
	_, err := io.WriteString(env.Stdout, t.String())
	return err
}

// text builds the text form of a graph between classes.
type text struct {
	strings.Builder
	env   *cli.Env
	locks graph.LockIndex
}

func (t *text) line(format string, args ...any) {
	t.WriteString(graph.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (t *text) result(r result) {
	for _, report := range r.Reports {
		t.WriteString(t.relative(report).String() + "\n\n")
	}
	cycles, _ := r.Cycles()
	if r.compared {
		t.coverage(r.Edges)
	} else {
		t.order(r.Nestings(cycles))
	}
	for _, note := range r.Notes {
		t.line("note: %s", note)
	}
	t.line("locks: %d, edges: %d, cycles: %d", len(r.Locks), len(r.Edges), len(cycles))
}

// relative returns the report with its edges' paths as the user would type them.
func (t *text) relative(r graph.Report) graph.Report {
	shorten := func(stack graph.Stack) graph.Stack {
		stack = slices.Clone(stack)
		for i := range stack {
			stack[i].File = t.env.Rel(stack[i].File)
		}
		return stack
	}
	r.Edges = slices.Clone(r.Edges)
	for i, e := range r.Edges {
		r.Edges[i].FromStack, r.Edges[i].ToStack = shorten(e.FromStack), shorten(e.ToStack)
	}
	return r
}

// order lists each pair of locks once.
func (t *text) order(nestings []graph.Nesting) {
	for _, n := range nestings {
		var remark string
		if n.More > 0 {
			remark = fmt.Sprintf(" and %d more", n.More)
		}
		if n.OnCycle {
			remark += " (cycle)"
		}
		t.line("%s%s", t.edge(n.Edge), remark)
	}
	if len(nestings) == 0 {
		t.line("no lock is taken while another is held")
	}
	t.line("")
}

func (t *text) coverage(edges []graph.Edge) {
	exercised := t.section("exercised:", edges, graph.Exercised)
	possible := exercised + t.section("possible, but not exercised:", edges, graph.Possible)
	t.section("observed, but unknown to the analyzer:", edges, graph.Unexpected)
	if possible == 0 {
		t.line("lock-order coverage: the source has no edge to exercise")
	} else {
		t.line("lock-order coverage: %d of %d possible edges exercised (%d%%)", exercised, possible, 100*exercised/possible)
	}
}

// section lists the edges of one origin, and returns how many there are.
func (t *text) section(title string, edges []graph.Edge, origin graph.Origin) int {
	edges = slices.DeleteFunc(slices.Clone(edges), func(e graph.Edge) bool { return e.Origin != origin })
	if len(edges) > 0 {
		t.line("%s", title)
		for _, e := range edges {
			t.line("    %s", t.edge(e))
		}
		t.line("")
	}
	return len(edges)
}

func (t *text) edge(e graph.Edge) string {
	site, manner := e.Site(), ""
	site.File = t.env.Rel(site.File)
	if e.InOrder {
		manner = " through InOrder"
	}
	return fmt.Sprintf("%s -> %s%s at %s", t.locks.Get(e.From), t.locks.Get(e.To), manner, site)
}
