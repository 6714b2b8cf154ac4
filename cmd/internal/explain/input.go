package explain

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/fetch"
)

// pause is the time between the two dumps of a URL.
const pause = time.Second

func isURL(name string) bool {
	return strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://")
}

// readDumps reads a file once, and a server twice, to see who moves.
func readDumps(ctx context.Context, env *cli.Env, name string) ([]*dump.Dump, error) {
	dumps, err := readOnce(ctx, env, name)
	if err != nil || !isURL(name) || dumps[0].Profile || dumps[0].Cause != dump.Asked {
		return dumps, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(pause):
	}
	later, err := readOnce(ctx, env, name)
	if err != nil {
		fmt.Fprintf(env.Stderr, "lockgraph explain: going on without a second dump: %v\n", err)
	}
	return append(dumps, later...), nil
}

func readOnce(ctx context.Context, env *cli.Env, name string) ([]*dump.Dump, error) {
	input, label, err := open(ctx, env, name)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	dumps, err := dump.Read(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	return dumps, nil
}

// open returns the input, and what to call it in an error.
func open(ctx context.Context, env *cli.Env, name string) (input io.ReadCloser, label string, err error) {
	switch {
	case name == "-":
		return io.NopCloser(env.Stdin), "standard input", nil
	case isURL(name):
		return download(ctx, name)
	}
	f, err := os.Open(env.Abs(name))
	if err != nil {
		return nil, "", err
	}
	return f, name, nil
}

func download(ctx context.Context, address string) (body io.ReadCloser, label string, err error) {
	u, err := profileURL(address)
	if err != nil {
		return nil, "", err
	}
	if body, _, err = fetch.Get(ctx, u); err != nil {
		return nil, "", fmt.Errorf("%s: %w", fetch.Shown(u), err)
	}
	return body, fetch.Shown(u), nil
}

// profileURL completes the address of a server, or of its pprof index, to that
// of its goroutine dump. Without a debug parameter, pprof would answer in binary.
// It asks lockgraph's own page for a snapshot with every goroutine in it.
func profileURL(address string) (*url.URL, error) {
	u, err := fetch.Parse(address)
	if err != nil {
		return nil, err
	}
	switch path.Base(u.Path) {
	case ".", "/":
		u.Path = "/debug/pprof/goroutine"
	case "pprof":
		u = u.JoinPath("goroutine")
	}
	switch query := u.Query(); {
	case path.Base(u.Path) == "goroutine" && query.Get("debug") != "1":
		query.Set("debug", "2")
		u.RawQuery = query.Encode()
	case path.Base(u.Path) == "locks" || query.Has("survey"):
		query.Set("format", "json")
		query.Set("survey", "1")
		u.RawQuery = query.Encode()
	}
	return u, nil
}
