// Package fetch gets a command's input from a running program, over HTTP.
//
// An address may hold a password or a key, so no error repeats it. Callers name
// it with [Shown].
package fetch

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

var client = http.Client{
	Timeout: 2 * time.Minute, // enough for a dump of a million goroutines
	CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it would hold the key
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	},
}

var urlStart = regexp.MustCompile(`^(https?://|[\w.\-]+:\d+(/|$)|\[[\w:]+\]:\d+)`)

// IsURL reports whether arg starts with a scheme or, as people type it, with host and port.
func IsURL(arg string) bool { return urlStart.MatchString(arg) }

// Parse parses what [IsURL] accepts.
func Parse(arg string) (*url.URL, error) {
	if !strings.HasPrefix(arg, "http://") && !strings.HasPrefix(arg, "https://") {
		arg = "http://" + arg
	}
	u, err := url.Parse(arg)
	return u, withoutAddress(err)
}

// Shown returns u without its credentials and its query, which may hold more of them.
func Shown(u *url.URL) string {
	bare := *u
	bare.User, bare.RawQuery = nil, ""
	return bare.String()
}

// Get returns what u serves, and its size, which is -1 if unknown.
func Get(ctx context.Context, u *url.URL) (body io.ReadCloser, size int64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, 0, withoutAddress(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot reach the server: %w", withoutAddress(err))
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, 0, refusal(response)
	}
	return response.Body, response.ContentLength, nil
}

func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// refusal quotes the first line of the answer.
func refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // what arrives is enough
	line, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\n")
	return fmt.Errorf("the server answered %s: %s", graph.Printable(response.Status), graph.Printable(line))
}
