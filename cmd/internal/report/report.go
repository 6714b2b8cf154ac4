// Package report is the result of a static check, and its three formats.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
)

// version is that of the JSON format. Adding a field does not change it.
const version = 1

// A Finding is one of the analyzer's findings, in terms that outlast the run.
type Finding struct {
	Check analyzer.Check `json:"check"`
	Place
	Message string `json:"message"`
	Trace   []Step `json:"trace"`

	Package  string   `json:"package"`            // import path
	Function string   `json:"function,omitempty"` // the declaration around it: Account.Close
	Locks    []string `json:"locks,omitempty"`    // the classes involved, sorted
	Fixable  bool     `json:"fixable,omitempty"`

	Source string `json:"-"` // the line, without its end; "" if it cannot be read
}

// A Place is a position in source. Lines and columns count from 1, columns in
// bytes. A file below the working directory is relative to it.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// text returns the place as compilers print it.
func (p Place) text() string {
	if p.Column == 0 { // as after a //line comment without one
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Step is one line of a finding's evidence.
type Step struct {
	Chain int `json:"chain"` // which call chain it is on, from 0: a cycle has one for each side
	Place
	Function string `json:"function"`
	Message  string `json:"message"`
}

// before returns the text that precedes the finding on its line.
func (f Finding) before() string {
	column := f.Column - 1
	if f.Line == 1 && strings.HasPrefix(f.Source, byteOrderMark) {
		column = max(column, len(byteOrderMark))
	}
	return strings.TrimPrefix(f.Source[:max(0, min(column, len(f.Source)))], byteOrderMark)
}

const byteOrderMark = "\ufeff"

// Sources reads lines of source, each file once. The zero value is not ready.
type Sources map[string][][]byte

// Line returns a line of a file without its end, or "" if there is none: a
// //line comment may name a file that is not here.
func (s Sources) Line(path string, line int) string {
	lines, ok := s[path]
	if !ok {
		content, _ := os.ReadFile(path)
		lines = bytes.Split(content, []byte("\n"))
		s[path] = lines
	}
	if line < 1 || line > len(lines) {
		return ""
	}
	return strings.TrimSuffix(string(lines[line-1]), "\r")
}

// WriteJSON writes findings in the versioned JSON format.
func WriteJSON(w io.Writer, findings []Finding) error {
	return newEncoder(w).Encode(struct {
		Version  int       `json:"version"`
		Findings []Finding `json:"findings"`
	}{version, append([]Finding{}, findings...)})
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // messages are full of "<" and "&"
	encoder.SetIndent("", "  ")
	return encoder
}
