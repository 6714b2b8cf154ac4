package dump

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxNesting = 4   // of quoted strings within quoted strings
	maxWrapper = 256 // bytes kept on each side of a quoted string
	maxWeakRun = 16  // weak lines in a row, beyond which they are taken for the log's
	// minPiece is the length from which loggers split a line: go test -json does at 1 KiB, Docker at 16.
	minPiece = 1000
)

// A scanner picks the lines of dumps out of a log. It keeps nothing else.
type scanner struct {
	lines  []line
	size   int // of the kept lines and pieces, in bytes
	number int // of the current line in the input
	lull   int // how many lines ago one was kept
	names  map[string]string

	layouts map[layout]bool // of the lines that are surely a dump's
	words   int             // before the last such line
	weakRun int
	// edges matches what the last opening had before and after it, where no space would tell that from a frame.
	edges    *regexp.Regexp
	edgesFor string

	terminated map[string]bool             // the fields whose values have been seen to end in a newline
	pieces     map[string]*strings.Builder // the lines whose end has not come, by wrapper
}

// A layout is how a line is wrapped.
type layout struct {
	field string // the key of the quoted string in which it stands
	words int    // before it
}

func newScanner() *scanner {
	return &scanner{names: map[string]string{}, layouts: map[layout]bool{}, terminated: map[string]bool{}, pieces: map[string]*strings.Builder{}}
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// blanks restores the white space that syslog and web pages replace.
	blanks = strings.NewReplacer("#011", "\t", "#012", "\n", "\u00a0", " ")
	// starless matches a pointer receiver whose star Markdown took for emphasis. Go prints no other in parentheses.
	starless = regexp.MustCompile(`\.\(([^*])`)
	digits   = regexp.MustCompile(`\d+`)
)

// A context is where a text was found.
type context struct {
	field, wrapper string
	depth          int
}

// maxLull is how many lines of the log may follow a dump's before the scanner only skims.
const maxLull = 1000

// telltales are in every line with which a dump can start or resume.
var telltales = [][]byte{[]byte("0x"), []byte("goroutine"), []byte("panic: "), []byte("fatal error: "), []byte("Test killed")}

// take takes the next line of the input.
func (s *scanner) take(text []byte) {
	s.number++
	if s.lull++; s.lull > maxLull && len(text) < minPiece && len(s.pieces) == 0 && !slices.ContainsFunc(telltales, func(t []byte) bool { return bytes.Contains(text, t) }) {
		return
	}
	before := s.size
	if s.scan(string(text), context{}); s.size != before {
		s.lull = 0
	}
}

// scan takes any number of lines.
func (s *scanner) scan(text string, in context) {
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "#01") || strings.Contains(text, "\u00a0") {
		text = blanks.Replace(text)
	}
	for part := range strings.SplitSeq(text, "\n") {
		for one := range strings.SplitSeq(part, "\r") {
			s.scanLine(strings.TrimSpace(one), in)
		}
	}
}

// scanLine looks inside the line's quoted strings, then under its escapes, and last at the line itself.
func (s *scanner) scanLine(text string, in context) {
	if text == "" {
		return
	}
	if in.depth++; in.depth <= maxNesting {
		before := s.size
		if s.scanQuoted(text, in); s.size != before {
			return
		}
		if _, _, l := parseHeader(text); strings.Contains(text, `\`) && (l.kind != header || strings.Contains(text, `:\`)) {
			s.scan(unescape(text), in)
			return
		}
	}
	s.keep(text, in)
}

func (s *scanner) scanQuoted(text string, in context) {
	for at := 0; at < len(text); {
		open := strings.IndexByte(text[at:], '"')
		if open < 0 {
			return
		}
		start := at + open + 1
		end := start + closingQuote(text[start:])
		before, value, after := text[max(start-maxWrapper, 0):start], text[start:end], text[end:min(end+maxWrapper, len(text))]
		if at = end + 1; !strings.HasPrefix(after, `":`) {
			s.scanValue(value, before, after, in)
		}
	}
}

// closingQuote returns the length of the quoted string that s is the rest of.
func closingQuote(s string) int {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return len(s)
}

// scanValue takes a quoted string. A long one without a newline, in a field that has them, is a piece of a line.
func (s *scanner) scanValue(value, before, after string, in context) {
	if len(s.pieces) == 0 && len(value) < minPiece && !strings.ContainsAny(value, ` (:\`) {
		return
	}
	_, in.field = cutSymbol(strings.TrimRight(before, `":= `))
	in.wrapper += before + after
	value = unescape(value)
	ended := strings.HasSuffix(value, "\n")
	if ended && !s.terminated[in.field] && len(s.terminated) < maxWrapper {
		s.terminated[strings.Clone(in.field)] = true
	}
	if piece := !ended && len(value) >= minPiece; s.terminated[in.field] && (piece || len(s.pieces) > 0) {
		key := digits.ReplaceAllString(in.wrapper, "")
		if s.pieces[key] == nil {
			s.pieces[key] = new(strings.Builder)
		}
		s.size += len(value)
		if s.pieces[key].WriteString(value); piece {
			return
		}
		value = s.pieces[key].String()
		s.size -= len(value)
		delete(s.pieces, key)
	}
	s.scan(value, in)
}

// unescape undoes the escapes of JSON, Go and Markdown.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for at := strings.IndexByte(s, '\\'); at >= 0; at = strings.IndexByte(s, '\\') {
		b.WriteString(s[:at])
		r, _, rest, err := strconv.UnquoteChar(s[at:], '"')
		if s = s[at+1:]; err == nil {
			b.WriteRune(r)
			s = rest
		}
	}
	return b.String() + s
}

// keep adds the line if it is a dump's. A weak one must be wrapped as a sure one was.
func (s *scanner) keep(text string, in context) {
	l, prefix := s.parse(text)
	if l.kind == noise {
		return
	}
	switch how := (layout{in.field, countWords(prefix)}); {
	case l.weak():
		if !s.layouts[how] && (how != layout{} || len(s.layouts) == 0) || s.weakRun == maxWeakRun {
			return
		}
		s.weakRun++
	case l.kind != banner:
		if s.weakRun = 0; !s.layouts[how] {
			s.layouts[layout{strings.Clone(how.field), how.words}] = true
		}
		if l.kind != position && l.kind != elision {
			s.words = how.words
		}
	}
	s.size += len(text)
	l.number, l.text, l.more, l.wrapper = s.number, s.intern(l), strings.Clone(l.more), strings.Clone(in.wrapper+strings.TrimSpace(prefix))
	s.lines = append(s.lines, l)
}

func (s *scanner) parse(text string) (line, string) {
	if prefix, suffix, l := parseOpening(text); l.kind != noise {
		s.learnEdges(prefix, suffix)
		return l, prefix
	}
	if s.edges != nil {
		text = strings.TrimSpace(s.edges.ReplaceAllString(text, "$1 $2"))
	}
	return parseLine(text, s.words)
}

func (s *scanner) intern(l line) string {
	name, ok := s.names[l.text]
	if !ok {
		if name = strings.Clone(l.text); l.kind != position {
			name = starless.ReplaceAllString(name, ".(*$1")
		}
		s.names[strings.Clone(l.text)] = name
	}
	return name
}

// learnEdges notes the text that touches an opening, as grep's "shop.log-12-" does, or that follows it.
func (s *scanner) learnEdges(prefix, suffix string) {
	if prefix = strings.ToValidUTF8(prefix, ""); strings.TrimSpace(prefix[max(len(prefix)-1, 0):]) == "" {
		prefix = ""
	}
	pattern := ""
	if prefix+suffix != "" && len(prefix+suffix) < maxWrapper {
		pattern = "^(" + resembling(prefix) + ")?(.*?)(?:" + resembling(strings.ToValidUTF8(suffix, "")) + ")?$"
	}
	if pattern != s.edgesFor {
		if s.edges, s.edgesFor = nil, pattern; pattern != "" {
			s.edges = regexp.MustCompile(pattern)
		}
	}
}

// resembling returns a pattern for s with other numbers, and with either of grep's separators.
func resembling(s string) string {
	return digits.ReplaceAllLiteralString(strings.NewReplacer("-", "[-:]", ":", "[-:]").Replace(regexp.QuoteMeta(s)), `\d+`)
}

// finish takes the pieces whose end never came.
func (s *scanner) finish() []line {
	pieces := s.pieces
	s.pieces, s.terminated = map[string]*strings.Builder{}, map[string]bool{}
	for _, text := range pieces {
		s.scan(text.String(), context{})
	}
	return s.lines
}
