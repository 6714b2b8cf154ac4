// Package lines reads the lines of source that findings point at.
package lines

import (
	"go/token"
	"os"
	"strings"
)

// A Reader reads each file once. Make one with make.
type Reader map[string][]string

// At returns a line without its end, or "" if there is none: a //line comment
// may name a file that is not here.
func (r Reader) At(p token.Position) string {
	lines, ok := r[p.Filename]
	if !ok {
		content, _ := os.ReadFile(p.Filename)
		lines = strings.Split(string(content), "\n")
		r[p.Filename] = lines
	}
	if p.Line < 1 || p.Line > len(lines) {
		return ""
	}
	return strings.TrimSuffix(lines[p.Line-1], "\r")
}
