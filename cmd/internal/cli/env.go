package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Env is all that a command takes from its process, so that tests can run
// commands side by side.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string // as from os.Environ; the last value of a name counts
	Dir            string   // the working directory, absolute
}

// ProcessEnv returns the Env of this process.
func ProcessEnv() (*Env, error) {
	dir, err := os.Getwd()
	return &Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Dir: dir}, err
}

// Getenv returns the value of an environment variable, or "".
func (e *Env) Getenv(name string) string {
	for _, entry := range slices.Backward(e.Environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Abs resolves a path that the user gave against the working directory.
func (e *Env) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Dir, path)
}

// Rel returns an absolute path as the user should see it: relative if it lies
// below the working directory, and otherwise unchanged.
func (e *Env) Rel(path string) string {
	if rel, err := filepath.Rel(e.Dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// isTerminal reports whether w is a terminal that understands control codes.
func (e *Env) isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok || e.Getenv("TERM") == "dumb" {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Color reports whether text written to w should be coloured.
func (e *Env) Color(w io.Writer) bool {
	return e.Getenv("NO_COLOR") == "" && e.isTerminal(w)
}
