package page

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/diagram"
)

const maxRefresh = 3600

// parameters are the endpoint's own, but for the key. With v, the address of a picture
// changes when its graph does.
var parameters = []string{"format", "graph", "refresh", "survey", "lock", "list", "from", "v"}

// A query is what a request asks for.
type query struct {
	format  format
	graph   diagram.Part
	refresh int    // seconds; 0 for never
	survey  string // "0", "1", or "" for where it is cheap
	lock    string // what to find in the order graph
	// list names the one that is shown from that row on.
	list string
	from int

	values url.Values
	// address is the endpoint as the client sees it, without our parameters.
	// Others stay, since the user's access check may depend on them.
	address url.URL
	signed  url.URL // the same for another client
}

func parseQuery(r *http.Request, g Guard) (query, error) {
	v := r.URL.Query()
	q := query{graph: diagram.Part(v.Get("graph")), survey: v.Get("survey"), lock: v.Get("lock"), list: v.Get("list"), values: v, address: address(r)}
	q.signed = g.sign(q.address)
	var known bool
	if q.format, known = formats[cmp.Or(v.Get("format"), "html")]; !known {
		return q, fmt.Errorf("unknown format %q; want html, text, json, dot or svg", v.Get("format"))
	}
	if q.graph != diagram.Both && q.graph != diagram.Waits && q.graph != diagram.Order {
		return q, fmt.Errorf("unknown graph %q; want waits or order", q.graph)
	}
	if q.survey != "" && q.survey != "0" && q.survey != "1" {
		return q, fmt.Errorf("bad survey %q; want 0 or 1", q.survey)
	}
	var err error
	if q.refresh, err = strconv.Atoi(cmp.Or(v.Get("refresh"), "0")); err != nil || q.refresh < 0 || q.refresh > maxRefresh {
		return q, fmt.Errorf("bad refresh %q; want whole seconds, up to %d", v.Get("refresh"), maxRefresh)
	}
	if q.from, err = strconv.Atoi(cmp.Or(v.Get("from"), "0")); err != nil || q.from < 0 {
		return q, fmt.Errorf("bad from %q; want the number of rows to skip", v.Get("from"))
	}
	return q, nil
}

func address(r *http.Request) url.URL {
	values := r.URL.Query()
	maps.DeleteFunc(values, func(name string, _ []string) bool { return slices.Contains(parameters, name) })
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

// view returns a link to this view of the page, changed by pairs of a name and a value.
// It is relative, so it works under any prefix and behind any proxy.
func (q query) view(changes ...string) string { return "?" + changed(q.values, changes...).Encode() }

// link is view for something other than the page, which owes nothing to the view.
func (q query) link(pairs ...string) string {
	return "?" + changed(q.address.Query(), append(pairs, "survey", q.survey)...).Encode()
}

// changed returns a copy of values with some set, or removed by an empty value.
func changed(values url.Values, pairs ...string) url.Values {
	values = maps.Clone(values)
	for pair := range slices.Chunk(pairs, 2) {
		if values.Del(pair[0]); pair[1] != "" {
			values.Set(pair[0], pair[1])
		}
	}
	return values
}

// drawCommand returns the shell command that draws this program's graphs.
func (q query) drawCommand() string {
	command := "lockgraph graph -format=svg "
	if q.lock != "" {
		command += "-near=" + shellWord(q.lock) + " "
	}
	return command + shellLink(q.signed) + " > locks.svg"
}

// explainCommand returns the one that judges its waits from the source. The parameter
// tells explain that this is the page, under whatever path.
func (q query) explainCommand() string {
	link := q.signed
	link.RawQuery = changed(link.Query(), "survey", "1").Encode()
	return "lockgraph explain " + shellLink(link)
}

func shellLink(link url.URL) string { return shellWord(strings.ReplaceAll(link.String(), "'", "%27")) }

func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
