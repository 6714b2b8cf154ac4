package dump

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest input that [Read] accepts.
const MaxSize = 512 << 20

var (
	// ErrTooLarge means that the input is larger than [MaxSize].
	ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB; cut it down to the dump", MaxSize>>20)
	// ErrNoGoroutines means that the input holds no dump.
	ErrNoGoroutines = errors.New("no goroutines in it; want the text that SIGQUIT, a test timeout or /debug/pprof/goroutine?debug=2 prints")
)

// Read returns the dumps in r, at least one, in the order in which they start.
// The trace of a single running goroutine, as logs are full of, counts as a
// dump only where there is no other.
func Read(r io.Reader) ([]*Dump, error) {
	text, err := readText(r, MaxSize)
	if err != nil {
		return nil, err
	}
	dumps := parse(text)
	if len(dumps) == 0 {
		return nil, ErrNoGoroutines
	}
	if slices.ContainsFunc(dumps, isWhole) {
		dumps = slices.DeleteFunc(dumps, func(d *Dump) bool { return !isWhole(d) })
	}
	return dumps, nil
}

// readText reads everything before any is parsed, so that too much is refused at once.
func readText(r io.Reader, limit int64) (string, error) {
	limited := &io.LimitedReader{R: r, N: limit + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return "", ErrTooLarge
	}
	return string(text), err
}

func isWhole(d *Dump) bool {
	return slices.ContainsFunc(d.Goroutines, func(g *Goroutine) bool { return g.State != "running" && !g.Headless })
}

func parse(text string) []*Dump {
	var log demux
	number := 0
	for line := range strings.Lines(text) {
		number++
		log.add(line, number)
	}
	dumps := log.finish()
	slices.SortStableFunc(dumps, func(a, b *Dump) int { return cmp.Compare(a.Line, b.Line) })
	return dumps
}
