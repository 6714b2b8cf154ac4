package lockhttp

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const maxRefresh = 3600

// A query is what a request asks for.
type query struct {
	format  format
	refresh int    // seconds; 0 for never
	graph   string // "waits", "order", or "" for both
	// address is the endpoint as the client sees it, without our parameters.
	// Others stay, since the user's access check may depend on them.
	address url.URL
	signed  url.URL // the same for another client
}

func parseQuery(r *http.Request, g guard) (query, error) {
	values := r.URL.Query()
	q := query{graph: values.Get("graph"), address: address(r)}
	q.signed = g.sign(q.address)
	var known bool
	if q.format, known = formats[cmp.Or(values.Get("format"), "html")]; !known {
		return q, fmt.Errorf("unknown format %q; want html, text, json, dot or svg", values.Get("format"))
	}
	if q.graph != "" && q.graph != "waits" && q.graph != "order" {
		return q, fmt.Errorf("unknown graph %q; want waits or order", q.graph)
	}
	var err error
	if q.refresh, err = strconv.Atoi(cmp.Or(values.Get("refresh"), "0")); err != nil || q.refresh < 0 || q.refresh > maxRefresh {
		return q, fmt.Errorf("bad refresh %q; want whole seconds, up to %d", values.Get("refresh"), maxRefresh)
	}
	return q, nil
}

func address(r *http.Request) url.URL {
	values := r.URL.Query()
	maps.DeleteFunc(values, func(key string, _ []string) bool { return key == "format" || key == "graph" || key == "refresh" })
	u := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawQuery: values.Encode()}
	// RequestURI still has the prefix that http.StripPrefix took off.
	if sent, err := url.ParseRequestURI(r.RequestURI); err == nil {
		u.Path = sent.Path
	}
	if r.TLS != nil {
		u.Scheme = "https"
	}
	return u
}

// part returns the part of a snapshot that is to be drawn.
func (q query) part(s graph.Snapshot) graph.Snapshot {
	switch q.graph {
	case "order":
		s.Goroutines = nil
	case "waits":
		s.Edges, s.Reports = nil, nil
	}
	return s
}

// link returns a link to the endpoint with those parameters. It is relative,
// so it works under any prefix and behind any proxy.
func (q query) link(parameters string) string {
	return "?" + strings.Trim(parameters+"&"+q.address.RawQuery, "&")
}

// drawCommand returns the shell command that draws this program's graphs.
func (q query) drawCommand() string {
	return "lockgraph graph -format=svg '" + strings.ReplaceAll(q.signed.String(), "'", "%27") + "' > locks.svg"
}
