package dump

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A demux unwraps the lines of a log and sorts them by the process that wrote
// them, since a test run or a cluster interleaves the dumps of several.
type demux struct {
	byOrigin map[string]*stream
	streams  []*stream
}

// An envelope is a line of a JSON log.
type envelope struct {
	Package, Output string // go test -json
	Log             string // Docker
	Message         string // journald, CloudWatch and most others
	TextPayload     string // Google Cloud
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// unescape opens a dump that a logger has quoted into one line.
	unescape = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "", `\\`, `\`, `\/`, "/", `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", "#012", "\n")
)

func (m *demux) add(line string, number int) {
	if strings.Contains(line, "\x1b") {
		line = colour.ReplaceAllString(line, "")
	}
	if prefix, e, ok := parseEnvelope(line); ok && e.Output+e.Log != "" {
		m.stream(origin(prefix)+e.Package).addChunk(e.Output+e.Log, number)
		return
	} else if ok && !isQuotedDump(line) {
		m.stream(origin(prefix)).addLines(e.Message+e.TextPayload+"\n", number)
		return
	}
	if isQuotedDump(line) {
		line = unescape.Replace(line)
	}
	m.stream(origin(line)).addLines(line, number)
}

func isQuotedDump(line string) bool {
	return strings.Contains(line, `]:\n`) || strings.Contains(line, `]:\r\n`) ||
		strings.Contains(line, "]:#012") || strings.Contains(line, `\n#\t0x`)
}

func parseEnvelope(line string) (prefix string, e envelope, ok bool) {
	if !strings.HasSuffix(strings.TrimSpace(line), "}") {
		return "", e, false
	}
	start := max(strings.IndexByte(line, '{'), 0)
	err := json.Unmarshal([]byte(line[start:]), &e)
	return line[:start], e, err == nil
}

// origin returns the part of a line's prefix that names a process, in the
// forms of kubectl ([pod/web/app]), Compose (web-1 |) and syslog (web[71]:).
func origin(line string) string {
	if strings.HasPrefix(line, "[pod/") {
		name, _, _ := strings.Cut(line, "]")
		return name
	}
	if name, rest, _ := strings.Cut(line, " "); strings.HasPrefix(strings.TrimLeft(rest, " "), "|") && startsWithLetter(name) {
		return name
	}
	if end := strings.Index(line, "]: "); end > 0 {
		if name, pid := cutDigits(line[:end]); pid != "" && strings.HasSuffix(name, "[") {
			return line[strings.LastIndexByte(name, ' ')+1 : end]
		}
	}
	return ""
}

func startsWithLetter(s string) bool {
	return s != "" && 'a' <= s[0]|0x20 && s[0]|0x20 <= 'z'
}

func (m *demux) stream(origin string) *stream {
	s := m.byOrigin[origin]
	if s == nil {
		if m.byOrigin == nil {
			m.byOrigin = map[string]*stream{}
		}
		s = new(stream)
		m.byOrigin[origin], m.streams = s, append(m.streams, s)
	}
	return s
}

func (m *demux) finish() []*Dump {
	var dumps []*Dump
	for _, s := range m.streams {
		dumps = append(dumps, s.finish()...)
	}
	return dumps
}
