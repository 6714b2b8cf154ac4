package diagram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// ErrNoGraphviz is the error of [WriteSVG] where Graphviz is not installed.
var ErrNoGraphviz = errors.New("drawing SVG needs Graphviz's dot, which is not on the PATH; install graphviz, or ask for the dot format and draw that elsewhere")

// WriteSVG writes the diagram of [WriteDOT] as SVG, laid out by the dot command
// on the PATH. Layout can take minutes for thousands of edges; ctx ends it.
// Nothing is written unless it succeeds.
func WriteSVG(ctx context.Context, w io.Writer, s graph.Snapshot) error {
	return Both.WriteSVG(ctx, w, s)
}

// WriteSVG is the function [WriteSVG] for one part.
func (p Part) WriteSVG(ctx context.Context, w io.Writer, s graph.Snapshot) error {
	cmd := exec.CommandContext(ctx, "dot", "-Tsvg")
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return ErrNoGraphviz
	}
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(p.draw(s).String()), &complaint
	svg, err := cmd.Output()
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("dot did not finish: %w", ctx.Err())
	case err != nil:
		return fmt.Errorf("dot failed: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	_, err = w.Write(svg)
	return err
}
