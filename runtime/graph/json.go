package graph

// This is the package's only use of encoding/json.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxSize is the size in bytes of the largest snapshot that [Read] accepts.
const MaxSize = 256 << 20

// The causes for which [Read] refuses its input; test for them with [errors.Is].
var (
	ErrTruncated = errors.New("the snapshot is truncated")
	ErrForeign   = errors.New("not a lockgraph snapshot")
	ErrNewer     = errors.New("the snapshot is from a newer lockgraph")
	ErrTooLarge  = fmt.Errorf("the snapshot is larger than the limit of %d MiB", MaxSize>>20)
)

// MarshalJSON encodes the snapshot so that [Read] opens it, even if it was
// built without a version.
func (s Snapshot) MarshalJSON() ([]byte, error) {
	return json.Marshal(s.wire())
}

// WriteJSON writes the snapshot as one line of JSON. That of a running process
// includes its [Verdict], for readers that cannot work it out.
func (s Snapshot) WriteJSON(w io.Writer) error {
	return json.NewEncoder(w).Encode(s.wire())
}

// plainSnapshot is a Snapshot without its MarshalJSON method.
type plainSnapshot Snapshot

type wireSnapshot struct {
	plainSnapshot
	// Verdict follows from the rest, so Read ignores it.
	Verdict *wireVerdict `json:"verdict,omitempty"`
}

type wireVerdict struct {
	Health  Health       `json:"health"`
	Summary string       `json:"summary"`
	Reports []wireReport `json:"reports,omitempty"`
}

type wireReport struct {
	Summary string `json:"summary"`
	Report
}

func (s Snapshot) wire() wireSnapshot {
	if s.Version == 0 {
		s.Version = Version
	}
	if s.Locks == nil {
		s.Locks = []Lock{}
	}
	if s.Goroutines == nil {
		s.Goroutines = []Goroutine{}
	}
	if s.PID == 0 { // Source, joins and dumps are judged by the command that made them.
		return wireSnapshot{plainSnapshot: plainSnapshot(s)}
	}
	return wireSnapshot{plainSnapshot(s), s.Verdict().wire()}
}

func (v Verdict) wire() *wireVerdict {
	w := &wireVerdict{Health: v.Health(), Summary: v.Summary()}
	for _, r := range slices.Concat(v.Deadlocks, v.Stalls) {
		w.Reports = append(w.Reports, wireReport{r.Summary(), r})
	}
	return w
}

// Read reads one snapshot in JSON, of this or any earlier version. It ignores
// fields that it does not know.
func Read(r io.Reader) (Snapshot, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Snapshot{}, fmt.Errorf("%w: it ends after %d bytes", ErrTruncated, len(data))
	case err != nil:
		return Snapshot{}, fmt.Errorf("reading the snapshot: %w", err)
	case len(data) > MaxSize:
		return Snapshot{}, ErrTooLarge
	}
	return decode(bytes.TrimPrefix(data, []byte("\ufeff")))
}

func decode(data []byte) (Snapshot, error) {
	var s Snapshot
	decoder := json.NewDecoder(bytes.NewReader(data))
	// A field of the wrong type does not stop decoding, so the version of a
	// format that has changed is still known.
	err := decoder.Decode(&s)
	switch {
	case errors.Is(err, io.EOF):
		err = fmt.Errorf("%w: it is empty", ErrTruncated)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("%w: it ends after %d bytes", ErrTruncated, len(data))
	case s.Version > Version:
		err = fmt.Errorf("%w: it has version %d, and this release reads up to %d; upgrade lockgraph", ErrNewer, s.Version, Version)
	case err != nil:
		err = fmt.Errorf("%w: %w", ErrForeign, err)
	case s.Version < 1 || s.Locks == nil:
		err = fmt.Errorf(`%w: it is JSON without "version" and "locks"`, ErrForeign)
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		err = fmt.Errorf("%w: more follows the snapshot at byte %d; keep one snapshot per file", ErrForeign, decoder.InputOffset())
	}
	if err != nil {
		return Snapshot{}, err
	}
	return s, nil
}
