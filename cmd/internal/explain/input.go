package explain

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
)

// fetchTimeout leaves time for a dump of a million goroutines.
const fetchTimeout = 2 * time.Minute

func readDumps(ctx context.Context, env *cli.Env, name string) ([]*dump.Dump, error) {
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
	case strings.HasPrefix(name, "http://"), strings.HasPrefix(name, "https://"):
		return fetch(ctx, name)
	}
	f, err := os.Open(env.Abs(name))
	if err != nil {
		return nil, "", err
	}
	if info, err := f.Stat(); err == nil && info.Size() > dump.MaxSize {
		f.Close()
		return nil, "", fmt.Errorf("%s: %w", name, dump.ErrTooLarge)
	}
	return f, name, nil
}

func fetch(ctx context.Context, address string) (body io.ReadCloser, label string, err error) {
	u, err := profileURL(address)
	if err != nil {
		return nil, "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, "", err
	}
	response, err := (&http.Client{Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, "", err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, "", fmt.Errorf("%s: %s", u.Redacted(), response.Status)
	}
	return response.Body, u.Redacted(), nil
}

// profileURL completes the address of a server, or of its pprof index, to that
// of its goroutine dump. Without a debug parameter, pprof would answer in binary.
func profileURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	switch path.Base(u.Path) {
	case ".", "/":
		u.Path = "/debug/pprof/goroutine"
	case "pprof":
		u = u.JoinPath("goroutine")
	}
	if query := u.Query(); path.Base(u.Path) == "goroutine" && query.Get("debug") != "1" {
		query.Set("debug", "2")
		u.RawQuery = query.Encode()
	}
	return u, nil
}
