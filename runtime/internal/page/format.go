package page

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/diagram"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// layoutTime is how long Graphviz may work on one picture.
const layoutTime = 15 * time.Second

// A format is one way to answer.
type format struct {
	contentType string
	write       func(context.Context, io.Writer, sight, query) error
}

var formats = map[string]format{
	"html": {"text/html; charset=utf-8", writePage},
	"text": {"text/plain; charset=utf-8", writeText},
	"json": {"application/json", writeJSON},
	"dot":  {"text/vnd.graphviz; charset=utf-8", writeDOT},
	"svg":  {"image/svg+xml", writeSVG},
}

func writeText(_ context.Context, w io.Writer, s sight, _ query) error { return s.WriteText(w) }

func writeJSON(_ context.Context, w io.Writer, s sight, _ query) error { return s.WriteJSON(w) }

func writeDOT(_ context.Context, w io.Writer, s sight, q query) error {
	part, drawn, err := q.picture(s)
	if err != nil {
		return err
	}
	return part.WriteDOT(w, drawn)
}

func writeSVG(ctx context.Context, w io.Writer, s sight, q query) error {
	part, drawn, err := q.picture(s)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, layoutTime)
	defer cancel()
	if err := part.WriteSVG(ctx, w, drawn); err != nil {
		return fmt.Errorf("%w\nTo draw it on your own machine: %s", err, q.drawCommand())
	}
	return nil
}

// A noSuchLock is the error of a request for a lock that is not in the order graph.
type noSuchLock struct{ error }

// picture returns what is to be drawn.
func (q query) picture(s sight) (diagram.Part, graph.Snapshot, error) {
	if q.lock == "" {
		return q.graph, s.Snapshot, nil
	}
	// On the page, a lock stands for all that are like it.
	cycles, _ := s.verdict.Cycles()
	merged := graph.Snapshot{Classes: true, Locks: slices.Collect(maps.Values(s.Index())), Reports: cycles}
	for _, n := range s.Nestings(cycles) {
		merged.Edges = append(merged.Edges, n.Edge)
	}
	near, err := diagram.Near(merged, q.lock, 1)
	if err != nil {
		return diagram.Order, near, noSuchLock{err}
	}
	return diagram.Order, near, nil
}

func statusOf(err error) int {
	switch {
	case errors.As(err, &noSuchLock{}):
		return http.StatusNotFound
	case errors.Is(err, diagram.ErrNoGraphviz):
		return http.StatusNotImplemented
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
