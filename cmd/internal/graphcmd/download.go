package graphcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const downloadTime = time.Minute

// A URL starts with its scheme or, as people type it, with host and port.
var urlStart = regexp.MustCompile(`^(https?://|[\w.\-]+:\d+(/|$)|\[[\w:]+\]:\d+)`)

func isURL(arg string) bool { return urlStart.MatchString(arg) }

func parseURL(arg string) (*url.URL, error) {
	if !strings.Contains(arg, "://") {
		arg = "http://" + arg
	}
	return url.Parse(arg)
}

// shown returns an input's name for messages and reports. A URL loses its
// credentials and its query, which may hold more of them.
func shown(name string) string {
	if name == "-" {
		return "standard input"
	}
	if u, err := parseURL(name); isURL(name) && err == nil {
		u.User, u.RawQuery = nil, ""
		return u.String()
	}
	return name
}

// download fetches the snapshot of a lockhttp endpoint.
func download(ctx context.Context, arg string) (graph.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	response, err := get(ctx, arg)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL, which the caller names
	}
	if err != nil {
		return graph.Snapshot{}, fmt.Errorf("cannot reach the endpoint: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return graph.Snapshot{}, refusal(response)
	}
	return decode(response.Body, response.ContentLength)
}

func get(ctx context.Context, arg string) (*http.Response, error) {
	u, err := parseURL(arg)
	if err != nil {
		return nil, err
	}
	query := u.Query()
	query.Set("format", "json")
	u.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(request)
}

// refusal quotes the first line of an answer that is not a snapshot.
func refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 200))
	line, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\n")
	return fmt.Errorf("the server answered %s: %s", graph.Printable(response.Status), graph.Printable(line))
}
