package dump

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file is the grammar of single lines, after traceback.go and pprof.go of
// Go 1.21 to 1.27. Each may have any prefix, so most are read from their end.

// A kind is a sort of line.
type kind uint8

const (
	noise        kind = iota
	header            // n is the id, text the status; marked if it has gp=
	call              // text is the function, more the arguments; marked if it has any
	creator           // text is the function, n the parent
	position          // text is the file, n the line, more "FP sp=SP"; marked if it has an offset
	unavailable       // stands for the stack of a goroutine on another thread
	elision           // stands for frames left out
	ancestor          // heads the stack of a goroutine that is long gone
	banner            // n is the Cause
	killed            // go test's word that it sent the signal
	register          // follows the goroutines of a signal's dump
	profileTotal      // n is the total, text the profile's name
	profileStack      // n is the count, text and more the outermost and innermost pc; marked if it is deep enough to be cut
	profileFrame      // text is the function, more the file, n the line
)

// A line is one line of a dump.
type line struct {
	kind       kind
	marked     bool
	number     int // in the input
	n          int64
	text, more string
	wrapper    string // what stood around it
}

// weak reports whether ordinary log lines could end the same way.
func (l line) weak() bool {
	return (l.kind == call || l.kind == position) && !l.marked
}

// parseLine reads a line that is no opening, and returns what precedes the dump's part of it.
// The dump's last line had that many words before it.
func parseLine(s string, words int) (l line, prefix string) {
	for _, parse := range []func(string) (line, string){parseCall, parseCreator, parseProfileFrame} {
		if l, prefix = parse(s); l.kind != noise {
			return l, prefix
		}
	}
	if l, prefix = parsePosition(s, words); l.kind != noise {
		return l, prefix
	}
	return parseRemark(s)
}

// parseOpening reads the line that starts a goroutine or a profile. It is known wherever it stands.
func parseOpening(s string) (prefix, suffix string, l line) {
	before, after, ok := strings.Cut(s, " profile: total ")
	at := strings.LastIndex(before, "goroutine")
	if !ok || at < 0 {
		return parseHeader(s)
	}
	suffix = strings.TrimLeft(after, "0123456789")
	n, _ := strconv.ParseInt(after[:len(after)-len(suffix)], 10, 32) // zero if malformed, which does not add up
	return before[:at], suffix, line{kind: profileTotal, text: before[at:], n: n}
}

// parseHeader reads "goroutine 7 [sync.Mutex.Lock, 68 minutes]:". It may have "gp=0x… m=nil"
// before the bracket, and labels inside it (Go 1.26) or after it (Go 1.27).
func parseHeader(s string) (prefix, suffix string, l line) {
	for rest := s; ; {
		var ok bool
		if _, rest, ok = strings.Cut(rest, "goroutine "); !ok {
			return "", "", line{}
		}
		number, after, _ := strings.Cut(rest, " ")
		id, err := strconv.ParseUint(number, 10, 63)
		between, after, _ := strings.Cut(after, "[")
		status, _, closed := strings.Cut(after, "]")
		end := max(strings.LastIndex(after, "]:"), strings.LastIndex(after, "}:"))
		if err == nil && closed && end >= 0 && (between == "" || strings.HasPrefix(between, "gp=")) {
			status, _, _ = strings.Cut(status, " labels:")
			return s[:len(s)-len(rest)-len("goroutine ")], after[end+2:], line{kind: header, n: int64(id), text: status, marked: between != ""}
		}
	}
}

// parseCall reads "main.(*T).run(0xc000010000, {0x1, 0x2?})".
func parseCall(s string) (line, string) {
	if !strings.HasSuffix(s, ")") {
		return line{}, ""
	}
	open := strings.LastIndexByte(s, '(')
	args := s[open+1 : len(s)-1]
	prefix, name := cutSymbol(s[:max(open, 0)])
	if strings.Trim(args, "0123456789abcdefx{}?_., ") != "" || args != "" && !strings.ContainsAny(args, "x{._") || name != "panic" && !strings.Contains(name, ".") {
		return line{}, ""
	}
	return line{kind: call, text: name, more: args, marked: args != ""}, prefix
}

// cutSymbol splits s before the function name that it ends with.
func cutSymbol(s string) (prefix, symbol string) {
	prefix = s
	for {
		prefix = strings.TrimRightFunc(prefix, inSymbol)
		shorter, generic := strings.CutSuffix(prefix, "[...]")
		if !generic {
			return prefix, s[len(prefix):]
		}
		prefix = shorter
	}
}

func inSymbol(r rune) bool {
	if r >= utf8.RuneSelf {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '·'
	}
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("./_()*-%~+", r)
}

// parseCreator reads "created by main.start in goroutine 1". A timer's goroutine has no parent.
func parseCreator(s string) (line, string) {
	prefix, rest, ok := strings.Cut(s, "created by ")
	function, number, _ := strings.Cut(rest, " in goroutine ")
	if !ok || !strings.Contains(function, ".") || strings.Contains(function, " ") {
		return line{}, ""
	}
	parent, _ := strconv.ParseInt(number, 10, 64) // zero if there is none
	return line{kind: creator, text: function, n: parent}, prefix
}

// parsePosition reads "/src/main.go:12 +0x1d fp=0x… sp=0x… pc=0x…". A path may contain
// spaces, so it starts after the indentation, or else after the prefix's number of words.
func parsePosition(s string, words int) (line, string) {
	whole := len(s)
	_, pointers, _ := strings.Cut(s, " fp=")
	pointers, _, _ = strings.Cut(pointers, " pc=")
	for _, marker := range []string{" fp=0x", " +0x"} {
		if at := strings.LastIndex(s, marker); at >= 0 {
			s = s[:at]
		}
	}
	marked := len(s) < whole
	s, number, ok := cutLineNumber(s)
	if !ok {
		return line{}, ""
	}
	path := strings.TrimSpace(s[max(strings.LastIndexByte(s, '\t'), strings.LastIndex(s, "  "), 0):])
	for n := countWords(s[:len(s)-len(path)]); n < words && strings.Contains(path, " "); n++ {
		_, path = cutWord(path)
	}
	for first, rest := cutWord(path); rest != "" && !strings.Contains(first, "/"); first, rest = cutWord(path) {
		path = rest
	}
	return line{kind: position, text: path, more: pointers, n: number, marked: marked}, strings.TrimSuffix(s, path)
}

func cutLineNumber(s string) (file string, number int64, ok bool) {
	rest, digits := cutDigits(s)
	if file, ok = strings.CutSuffix(rest, ":"); !ok {
		return "", 0, false
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	// A time of day also ends in a colon and digits, but has no extension before them.
	at := strings.LastIndexAny(file, "./ \t") + 1
	stem := file[at:]
	extension := at > 0 && file[at-1] == '.' && stem != "" && unicode.IsLetter(rune(stem[0]))
	return file, number, err == nil && (extension || stem == "<autogenerated>" || stem == "?")
}

// parseProfileFrame reads "#	0x4a3c51	main.run+0x51	/src/main.go:12".
func parseProfileFrame(s string) (line, string) {
	before, rest, found := strings.Cut(s, "+0x")
	hash := strings.LastIndexByte(before, '#')
	if !found || hash < 0 || !strings.Contains(before[hash:], "0x") {
		return line{}, ""
	}
	_, function := cutSymbol(before)
	_, rest = cutWord(rest)
	file, number, ok := cutLineNumber(rest)
	if !ok || function == "" {
		return line{}, ""
	}
	return line{kind: profileFrame, text: function, more: file, n: number}, s[:hash]
}

// shallowestCut is the depth at which profiles are cut before Go 1.23. It has been 128 since.
const shallowestCut = 32

// remarks are the lines that Go prints between and around stacks.
var remarks = []struct {
	text string
	line line
}{
	{"goroutine running on other thread", line{kind: unavailable}},
	{" frames elided...", line{kind: elision}},
	{"[originating from goroutine ", line{kind: ancestor}},
	{"runtime stack:", line{kind: header}},
	{"*** Test killed", line{kind: killed}},
	{"panic: test timed out", line{kind: banner, n: int64(TimedOut)}},
	{"all goroutines are asleep", line{kind: banner, n: int64(Asleep)}},
	{" sigcode=", line{kind: banner, n: int64(Signalled)}},
	{"panic: ", line{kind: banner, n: int64(Panicked)}},
	{"fatal error: ", line{kind: banner, n: int64(Panicked)}},
	{"--- mutex:", line{kind: profileTotal}},
	{"--- contention:", line{kind: profileTotal}},
	{"threadcreate profile: ", line{kind: profileTotal}},
	{"heap profile: ", line{kind: profileTotal}},
}

// programCounters names the register that stands for all in a dump's trailer, on each architecture.
var programCounters = []string{"rip", "eip", "pc"}

func parseRemark(s string) (line, string) {
	for _, r := range remarks {
		if prefix, _, ok := strings.Cut(s, r.text); ok {
			return r.line, prefix
		}
	}
	if before, pcs, ok := strings.Cut(s, " @ 0x"); ok {
		prefix, digits := cutDigits(before)
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil && n > 0 {
			return line{kind: profileStack, n: n, text: pcs[strings.LastIndexByte(pcs, 'x')+1:], more: pcs[:strings.IndexByte(pcs+" ", ' ')], marked: countWords(pcs) >= shallowestCut}, prefix
		}
	}
	if at := strings.LastIndex(s, " 0x"); at >= 0 {
		if prefix, name := cutSymbol(strings.TrimSpace(s[:at])); slices.Contains(programCounters, name) {
			return line{kind: register}, prefix
		}
	}
	return line{}, ""
}

// cutWord splits s after its first word, dropping the space around that.
func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if end := strings.IndexAny(s, " \t"); end >= 0 {
		return s[:end], strings.TrimSpace(s[end:])
	}
	return s, ""
}

func countWords(s string) (n int) {
	for range strings.FieldsSeq(s) {
		n++
	}
	return n
}

func cutDigits(s string) (before, digits string) {
	before = strings.TrimRight(s, "0123456789")
	return before, s[len(before):]
}
