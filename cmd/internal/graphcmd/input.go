package graphcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/fetch"
	"github.com/lockgraph/lockgraph/cmd/internal/join"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// readArgs reads the arguments that name snapshots, and returns the rest as package patterns.
func readArgs(ctx context.Context, env *cli.Env, args []string) (patterns []string, runs []join.Run, err error) {
	for _, arg := range args {
		names, err := snapshotsIn(env, arg)
		if err != nil {
			return nil, nil, err
		}
		if names == nil {
			patterns = append(patterns, arg)
		}
		for _, name := range names {
			s, err := read(ctx, env, name)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", shown(name), err)
			}
			runs = append(runs, join.Run{Name: shown(name), Snapshot: s})
		}
	}
	return patterns, runs, nil
}

// snapshotsIn returns the snapshots that an argument names; none for a package pattern.
func snapshotsIn(env *cli.Env, arg string) ([]string, error) {
	info, err := os.Stat(env.Abs(arg))
	switch {
	case arg == "-", err != nil && (fetch.IsURL(arg) || filepath.Ext(arg) == ".json"):
		return []string{arg}, nil
	case err != nil, filepath.Ext(arg) == ".go", strings.HasSuffix(arg, "..."):
		return nil, nil //nolint:nilerr // What is no file is a pattern, for the go command to judge.
	case info.IsDir():
		return snapshotsInDir(env, arg)
	}
	return []string{arg}, nil
}

func snapshotsInDir(env *cli.Env, dir string) ([]string, error) {
	entries, err := os.ReadDir(env.Abs(dir))
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" }) {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".json" && !strings.HasPrefix(e.Name(), ".") {
			names = append(names, filepath.Join(dir, e.Name()))
		}
	}
	if names == nil {
		return nil, fmt.Errorf("%s has neither snapshots (*.json) nor Go files; %q names the packages below it", dir, strings.TrimSuffix(dir, "/")+"/...")
	}
	return names, nil
}

func read(ctx context.Context, env *cli.Env, name string) (graph.Snapshot, error) {
	if name == "-" {
		return decode(env.Stdin, 0)
	}
	f, err := os.Open(env.Abs(name))
	if err != nil && fetch.IsURL(name) {
		return download(ctx, name)
	} else if err != nil {
		return graph.Snapshot{}, errors.Unwrap(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return graph.Snapshot{}, err
	}
	return decode(f, info.Size())
}

// shown returns an input's name for messages and reports.
func shown(name string) string {
	if name == "-" {
		return "standard input"
	}
	if u, err := fetch.Parse(name); fetch.IsURL(name) && err == nil {
		return fetch.Shown(u)
	}
	return name
}

// download fetches the snapshot of a lockhttp endpoint.
func download(ctx context.Context, address string) (graph.Snapshot, error) {
	u, err := fetch.Parse(address)
	if err != nil {
		return graph.Snapshot{}, err
	}
	query := u.Query()
	query.Set("format", "json")
	u.RawQuery = query.Encode()
	body, size, err := fetch.Get(ctx, u)
	if err != nil {
		return graph.Snapshot{}, err
	}
	defer body.Close()
	return decode(body, size)
}

// decode reads a snapshot, unless its size is known to be too great. It takes
// the UTF-16 that a redirection in Windows PowerShell writes.
func decode(r io.Reader, size int64) (graph.Snapshot, error) {
	if size > graph.MaxSize {
		return graph.Snapshot{}, graph.ErrTooLarge
	}
	return graph.Read(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}
