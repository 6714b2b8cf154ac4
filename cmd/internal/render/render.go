// Package render writes a snapshot in the format that a command was asked for.
package render

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lockgraph/lockgraph/runtime/diagram"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Format is an output format. A *Format is a flag.Value.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	DOT  Format = "dot"
	SVG  Format = "svg"
)

// String implements flag.Value.
func (f *Format) String() string { return string(*f) }

// Set implements flag.Value.
func (f *Format) Set(value string) error {
	switch format := Format(value); format {
	case Text, JSON, DOT, SVG:
		*f = format
		return nil
	}
	return errors.New("want text, json, dot or svg")
}

// Write writes the snapshot. As text, that is its reports and then its notes.
func Write(ctx context.Context, w io.Writer, format Format, s graph.Snapshot) error {
	switch format {
	case JSON:
		return s.WriteJSON(w)
	case DOT:
		return diagram.WriteDOT(w, s)
	case SVG:
		return diagram.WriteSVG(ctx, w, s)
	}
	var text []byte
	for _, r := range s.Reports {
		text = fmt.Appendf(text, "%s\n\n", r)
	}
	for _, note := range s.Notes {
		text = fmt.Appendln(text, graph.Printable(note))
	}
	_, err := w.Write(text)
	return err
}
