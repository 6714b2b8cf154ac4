// Package baseline records the findings that a team has accepted for now, so
// that only new ones fail a check.
//
// An entry holds no file name and no line number. It matches a finding of the
// same check about the same locks in the same function, wherever in its package
// that function has moved. One entry excuses one finding.
//
// Cycle and unordered report one of the several functions that nest their
// locks, and which one depends on the order of the source. So their entries
// also match in another function of the package.
package baseline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
	"github.com/lockgraph/lockgraph/cmd/internal/wholefile"
)

const (
	format  = "lockgraph baseline"
	version = 1
	maxSize = 64 << 20 // bytes: some 200,000 findings
)

// A Baseline is a list of accepted findings. The zero value accepts none.
type Baseline struct {
	entries []Entry
}

type file struct {
	Format   string  `json:"format"`
	Version  int     `json:"version"`
	Findings []Entry `json:"findings"`
}

// An Entry accepts one finding.
type Entry struct {
	Package  string         `json:"package"`
	Function string         `json:"function,omitempty"`
	Check    analyzer.Check `json:"check"`
	Locks    []string       `json:"locks,omitempty"`
	Source   string         `json:"source"` // tells like findings in one function apart
	// Strict marks an entry of unordered from a run with -strict, which other runs may not meet.
	Strict bool `json:"strict,omitempty"`
}

// StandsIn reports whether the line that the entry records is in a file's content.
func (e Entry) StandsIn(content string) bool {
	for line := range strings.Lines(content) {
		if squeeze(line) == e.Source {
			return true
		}
	}
	return false
}

func squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

func newEntry(f report.Finding) Entry {
	return Entry{Package: f.Package, Function: f.Function, Check: f.Check, Locks: f.Locks, Source: squeeze(f.Source)}
}

// A kind is what an entry and a finding must have in common.
type kind struct {
	pkg   string
	check analyzer.Check
	locks string
}

func (e Entry) kind() kind { return kind{e.Package, e.Check, fmt.Sprintf("%q", e.Locks)} }

// likenesses are the ways in which two entries of one kind match, closest first.
var likenesses = []func(a, b Entry) bool{
	func(a, b Entry) bool { return a.Function == b.Function && a.Source == b.Source },
	func(a, b Entry) bool { return a.Function == b.Function },
	func(a, _ Entry) bool {
		return len(a.Locks) > 0 && (a.Check == analyzer.Cycle || a.Check == analyzer.Unordered)
	},
}

// Read opens a baseline file.
func Read(path string) (Baseline, error) {
	f, err := os.Open(path)
	if err != nil {
		return Baseline{}, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return Baseline{}, err
	}
	entries, err := decode(content)
	if err != nil {
		return Baseline{}, fmt.Errorf("%s %w", path, err)
	}
	return Baseline{entries}, nil
}

func decode(content []byte) ([]Entry, error) {
	if len(content) > maxSize {
		return nil, fmt.Errorf("is larger than a baseline may be, %d MiB", maxSize>>20)
	}
	var f file
	err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(content[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("is not a baseline, or is damaged: line %d: %w", line, err)
	}
	switch {
	case f.Format != format || f.Version < 1:
		return nil, errors.New("is not a baseline: -write-baseline writes one")
	case f.Version > version:
		return nil, fmt.Errorf("has version %d, and this lockgraph reads up to %d: install a newer one", f.Version, version)
	case err != nil:
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return f.Findings, nil
}

// ReadOld opens the baseline that is about to be rewritten, which may be
// missing or empty. It fails on a file that is something else.
func ReadOld(path string) (Baseline, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return Baseline{}, nil
	}
	b, err := Read(path)
	if err != nil {
		return b, fmt.Errorf("%w\nRemove it first, or name another file", err)
	}
	return b, nil
}

// Entries returns the entries that accept the findings of one run.
func Entries(findings []report.Finding, strict bool) []Entry {
	var entries []Entry
	for _, f := range findings {
		e := newEntry(f)
		e.Strict = strict && e.Check == analyzer.Unordered
		entries = append(entries, e)
	}
	return entries
}

// Write replaces the file at path, whole or not at all, with a baseline. The
// order of its entries does not depend on where the findings are.
func Write(ctx context.Context, path string, entries []Entry) error {
	f := file{Format: format, Version: version, Findings: append([]Entry{}, entries...)}
	slices.SortFunc(f.Findings, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Function, b.Function),
			cmp.Compare(a.Check, b.Check), slices.Compare(a.Locks, b.Locks), cmp.Compare(a.Source, b.Source))
	})
	content, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return wholefile.Write(ctx, map[string][]byte{path: append(content, '\n')})
}

// Match returns, for each finding, whether the baseline accepts it, and the
// entries that accept none. The findings that changed least get their entries
// first, so that of several alike it is the added one that is new.
func (b Baseline) Match(findings []report.Finding) (accepted []bool, unmet []Entry) {
	unused := make(map[kind][]Entry)
	for _, e := range b.entries {
		unused[e.kind()] = append(unused[e.kind()], e)
	}
	accepted = make([]bool, len(findings))
	for _, alike := range likenesses {
		for i, f := range findings {
			want := newEntry(f)
			entries := unused[want.kind()]
			j := slices.IndexFunc(entries, func(e Entry) bool { return alike(e, want) })
			if j >= 0 && !accepted[i] {
				accepted[i], unused[want.kind()] = true, slices.Delete(entries, j, j+1)
			}
		}
	}
	return accepted, slices.Concat(slices.Collect(maps.Values(unused))...)
}
