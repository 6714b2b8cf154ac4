package lockhttp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/lockgraph/lockgraph/runtime/diagram"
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
	return diagram.WriteDOT(w, q.part(s.Snapshot))
}

func writeSVG(ctx context.Context, w io.Writer, s sight, q query) error {
	ctx, cancel := context.WithTimeout(ctx, layoutTime)
	defer cancel()
	err := diagram.WriteSVG(ctx, w, q.part(s.Snapshot))
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w; draw it elsewhere with: %s", err, q.drawCommand())
	}
	return err
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, diagram.ErrNoGraphviz):
		return http.StatusNotImplemented
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
