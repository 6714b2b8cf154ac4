package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	format  = "lockgraph baseline"
	version = 1
	maxSize = 64 << 20 // bytes: some 200,000 findings
)

type file struct {
	Format   string   `json:"format"`
	Version  int      `json:"version"`
	Findings Baseline `json:"findings"`
}

// Read opens a baseline file.
func Read(path string) (Baseline, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return nil, err
	}
	entries, err := decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return entries, nil
}

// Find is [Read] for a driver that may run below the directory of the file: it
// tries a relative path from the working directory, and from each above it.
func Find(path string) (Baseline, error) {
	if filepath.IsAbs(path) {
		return Read(path)
	}
	start, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if b, err := Read(filepath.Join(dir, path)); !errors.Is(err, fs.ErrNotExist) {
			return b, err
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("there is no baseline %s in %s or above: %w", path, start, fs.ErrNotExist)
		}
	}
}

func decode(content []byte) (Baseline, error) {
	if len(content) > maxSize {
		return nil, fmt.Errorf("is larger than a baseline may be, %d MiB", maxSize>>20)
	}
	var f file
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	err := json.Unmarshal(content, &f)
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

// Encode returns the content of a baseline file, which does not depend on the
// order of the entries.
func (b Baseline) Encode() []byte {
	f := file{Format: format, Version: version, Findings: append(Baseline{}, b...)}
	slices.SortStableFunc(f.Findings, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Function, b.Function),
			cmp.Compare(a.Check, b.Check), slices.Compare(a.Locks, b.Locks), cmp.Compare(a.Source, b.Source))
	})
	content, _ := json.MarshalIndent(f, "", "  ") // strings and numbers cannot fail
	return append(content, '\n')
}
