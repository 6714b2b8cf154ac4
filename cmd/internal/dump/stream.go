package dump

import (
	"strconv"
	"strings"
)

// A stream assembles the lines of one process into goroutines.
// Lines that are not part of a dump may come between any two that are.
type stream struct {
	splitter
	partial strings.Builder // a line whose end has not come yet
	number  int             // of the current line in the input

	current *Goroutine // nil once its stack has ended
	call    *Frame     // a call whose position comes next
	spare   Frame      // what call points to, except for a creator
	prefix  string     // of the line of call
	gap     bool       // frames were elided before the next
	banner  *string    // the prefix of a crash's banner, if one has come since the last goroutine
	foreign bool       // inside a profile of something else than goroutines
}

// blanks restores tabs and spaces that syslog and web pages replace.
var blanks = strings.NewReplacer("#011", "\t", "\u00a0", " ")

// addChunk takes output that may stop in the middle of a line.
func (s *stream) addChunk(chunk string, number int) {
	if !strings.HasSuffix(chunk, "\n") {
		s.partial.WriteString(chunk)
		return
	}
	s.addLines(s.partial.String()+chunk, number)
	s.partial.Reset()
}

func (s *stream) addLines(text string, number int) {
	s.number = number
	if strings.Contains(text, "#011") || strings.Contains(text, "\u00a0") {
		text = blanks.Replace(text)
	}
	for text != "" {
		end := strings.IndexAny(text, "\r\n")
		if end < 0 {
			s.addLastLine(strings.TrimSpace(text))
			return
		}
		s.addLine(strings.TrimSpace(text[:end]))
		text = text[end+1:]
	}
}

// addLastLine takes a line without an end. A position there may have lost digits.
func (s *stream) addLastLine(line string) {
	if s.call == nil || strings.Contains(line, " +0x") {
		s.addLine(line)
	}
}

func (s *stream) addLine(line string) {
	if g, ok := parseHeader(line); ok {
		s.begin(g, s.followsBanner(line))
	} else if !s.addToProfile(line) && !s.addToStack(line) {
		s.noteRemark(line)
	}
}

// followsBanner reports whether a crash was announced before this header. The
// banner must have the same prefix, or it is a log line that mentions a panic.
func (s *stream) followsBanner(header string) bool {
	if s.banner == nil {
		return false
	}
	prefix, _, _ := strings.Cut(header, "goroutine ")
	return len(strings.Fields(prefix)) == len(strings.Fields(*s.banner))
}

func (s *stream) begin(g *Goroutine, crashed bool) {
	g.line = s.number
	s.current, s.call, s.gap, s.banner = g, nil, false, nil
	s.add(g, crashed)
}

func (s *stream) addToStack(line string) bool {
	if !s.empty() && s.last().Profile {
		return false
	}
	if prefix, f, ok := parseCall(line); ok && (s.number > 1 || !s.empty()) { // the first line may lack its start
		// A log line that ends like a call has more words before it than the real one.
		if s.call == nil || len(strings.Fields(prefix)) <= len(strings.Fields(s.prefix)) {
			s.gap = s.gap || s.call != nil && s.current != nil && len(prefix) == len(s.prefix)
			s.spare, s.call, s.prefix = f, &s.spare, prefix
		}
		return true
	}
	if s.call != nil && s.addPosition(line) {
		return true
	}
	prefix, function, parent, ok := parseCreator(line)
	if g := s.current; ok && g != nil {
		g.Creator.Func, g.Parent = function, parent
		s.current, s.call, s.prefix = nil, &g.Creator, prefix
	}
	return ok
}

func (s *stream) addPosition(line string) bool {
	file, number, ok := parsePosition(line, s.prefix)
	if !ok {
		return false
	}
	f := s.call
	f.File, f.Line, s.call = file, number, nil
	if f == &s.spare {
		s.addFrame(*f)
	}
	return true
}

func (s *stream) addFrame(f Frame) {
	if s.empty() {
		s.begin(&Goroutine{Count: 1, Headless: true}, false)
	}
	if s.current != nil {
		f.AfterGap, s.gap = s.gap, false
		s.current.Stack = append(s.current.Stack, f)
	}
}

func (s *stream) addToProfile(line string) bool {
	if s.foreign {
		return false
	}
	if count, ok := parseRecord(line); ok {
		s.current, s.call = &Goroutine{Count: count, line: s.number}, nil
		s.addRecord(s.current)
		return true
	}
	f, ok := parseProfileFrame(line)
	if ok && (s.empty() || s.current != nil && s.current.State == "") {
		s.addFrame(f)
		s.last().Profile = true
	}
	return ok
}

// noteRemark reads what the runtime prints between and around stacks.
func (s *stream) noteRemark(line string) {
	has := func(text string) bool { return strings.Contains(line, text) }
	switch {
	case has("additional frames elided...") && s.current != nil: // before Go 1.21
		s.current.endsInGap = true
	case has("frames elided..."):
		s.gap = true
	case has("[originating from goroutine "): // an ancestor's stack, long gone
		s.current, s.call = nil, nil
	case has("all goroutines are asleep"):
		s.open(&Dump{Asleep: true})
	case has("goroutine profile: total "), has("goroutineleak profile: total "):
		_, digits := cutDigits(line)
		total, _ := strconv.Atoi(digits) // zero if malformed, which reads as cut off
		s.open(&Dump{Profile: true, declared: total})
		s.current, s.foreign = nil, false
	case has("threadcreate profile: "), has("heap profile: "), has("--- mutex:"), has("--- contention:"):
		s.current, s.foreign = nil, true
	default:
		s.noteBanner(line)
	}
}

func (s *stream) noteBanner(line string) {
	for _, banner := range []string{"panic: ", "fatal error: ", "SIGQUIT: ", "SIGABRT: "} {
		if prefix, _, ok := strings.Cut(line, banner); ok && s.banner == nil {
			s.banner = new(strings.TrimSuffix(prefix, `^\`)) // the terminal's echo of the key
		}
	}
}

func (s *stream) finish() []*Dump {
	s.addLines(s.partial.String(), s.number)
	return s.result()
}
