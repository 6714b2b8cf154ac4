package dump

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits, in bytes. The log around the dumps has none.
const (
	maxSize = 512 << 20 // of the dumps' own lines
	maxLine = 128 << 20 // of one line, and of a binary profile
)

var (
	// ErrTooLarge means that the dumps in the input, or one line of it, are past the limit.
	ErrTooLarge = fmt.Errorf("past the limit of %d MiB of dumps, or %d MiB in one line; cut it down to one dump", maxSize>>20, maxLine>>20)
	// ErrNoGoroutines means that the input holds no dump.
	ErrNoGoroutines = errors.New("no goroutines in it; want what SIGQUIT, a test timeout or /debug/pprof/goroutine prints")
)

// Read returns the dumps in r, at least one, in the order in which they start.
// The trace of a single running goroutine, as logs are full of, counts as a
// dump only where there is no other.
func Read(r io.Reader) ([]*Dump, error) {
	in := bufio.NewReader(r)
	if head, _ := in.Peek(2); string(head) == "\x1f\x8b" { // an error comes again below
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(unzipped)
	}
	if head, _ := in.Peek(profileHead); isProfile(head) {
		return readProfile(io.LimitReader(in, maxLine))
	} else if head, _ := in.Peek(snapshotHead); snapshotStart.Match(head) {
		return readSnapshot(in)
	}
	lines, err := scanAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxSize)
	if err != nil {
		return nil, err
	}
	dumps := untangle(lines)
	if !slices.ContainsFunc(dumps, func(d *Dump) bool { return len(d.Goroutines) > 0 || d.Cause == LeakScan }) {
		return nil, ErrNoGoroutines
	}
	if lone := func(d *Dump) bool { return d.Has(Lone) && d.Cause <= Panicked }; len(dumps) > 1 {
		first := dumps[0]
		if dumps = slices.DeleteFunc(dumps, lone); len(dumps) == 0 {
			dumps = append(dumps, first)
		}
	}
	slices.SortStableFunc(dumps, func(a, b *Dump) int { return cmp.Compare(a.Line, b.Line) })
	return dumps, nil
}

func scanAll(r io.Reader, limit int) ([]line, error) {
	s, input := newScanner(), bufio.NewReaderSize(r, 64<<10)
	var text []byte
	for {
		part, more, err := input.ReadLine()
		if text = append(text, part...); len(text) > maxLine || s.size > limit {
			return nil, ErrTooLarge
		}
		if !more {
			s.take(text)
			text = text[:0]
		}
		if errors.Is(err, io.EOF) {
			return s.finish(), nil
		} else if err != nil {
			return nil, err
		}
	}
}

// Bounds on the search for the word that tells processes apart.
const (
	maxWords     = 24
	maxProcesses = 256
)

// untangle returns the least flawed reading of the lines: as they come,
// backwards, or as those of several processes that one word tells apart.
func untangle(lines []line) []*Dump {
	best := eitherWay(lines)
	var bestParts [][]line
	for word := 0; word < maxWords && damage(best) > 0; word++ {
		parts := splitBy(lines, word)
		if dumps := readEach(parts, eitherWay); len(parts) > 1 && damage(dumps) < damage(best) {
			best, bestParts = dumps, parts
		}
	}
	if bestParts != nil && damage(best) > 0 { // it may take a host and a pid
		return readEach(bestParts, untangle)
	}
	return best
}

func readEach(parts [][]line, read func([]line) []*Dump) (dumps []*Dump) {
	for _, part := range parts {
		dumps = append(dumps, read(part)...)
	}
	return dumps
}

func eitherWay(lines []line) []*Dump {
	forward := assemble(lines)
	if damage(forward) == 0 {
		return forward
	}
	slices.Reverse(lines)
	defer slices.Reverse(lines)
	if backward := assemble(lines); 2*damage(backward) < damage(forward) {
		return backward
	}
	return forward
}

// damage counts the flaws that another reading could mend.
func damage(dumps []*Dump) (n int) {
	for _, d := range dumps {
		if d.Partial() {
			n += d.damage
		}
	}
	return n
}

// splitBy sorts lines by the nth word of their wrappers. It returns nil if that has too many values to name a process.
func splitBy(lines []line, n int) [][]line {
	index, of := map[string]int{}, make([]int, len(lines))
	for i, l := range lines {
		word := nthWord(l.wrapper, n)
		if _, ok := index[word]; !ok {
			index[word] = len(index)
		}
		if of[i] = index[word]; len(index) > maxProcesses {
			return nil
		}
	}
	if len(index) < 2 {
		return nil
	}
	parts := make([][]line, len(index))
	for i, l := range lines {
		parts[of[i]] = append(parts[of[i]], l)
	}
	return parts
}

func nthWord(s string, n int) string {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r <= ' ' || r == ',' }) {
		if n--; n < 0 {
			return word
		}
	}
	return ""
}
