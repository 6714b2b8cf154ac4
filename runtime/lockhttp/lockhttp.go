// Package lockhttp serves a page that shows a running program's locks and other
// waits: whether it is deadlocked, who holds what, who waits, and in what order
// locks nest.
//
// Mount the handler under any path:
//
//	mux.Handle("/debug/locks", lockhttp.Handler())
//
// Or only import the package, and run the program with LOCKGRAPH=http=127.0.0.1:6061.
// It then serves /debug/locks there by itself. Without that setting, nothing
// listens and nothing is registered.
//
// It answers while the program is deadlocked, because it takes none of the
// program's locks.
package lockhttp

import (
	"net/http"
	"os"

	_ "github.com/lockgraph/lockgraph/runtime/internal/attach" // so that this tracker serves the overlay's sync too
	"github.com/lockgraph/lockgraph/runtime/internal/page"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// An Option configures a [Handler].
type Option func(*config)

type config struct {
	source page.Source
	guard  page.Guard
}

// Handler returns the debug endpoint. It answers GET and HEAD with a page, or
// with the format that ?format= names: text, json, dot, or svg, which needs
// Graphviz on the server. With ?refresh=SECONDS the page keeps itself current.
//
// Stacks are sensitive, so unless [Allow] says otherwise it serves only the
// requests that [Loopback] accepts and that show the [Key], which a browser
// then remembers. Others get status 403, and one that lacks only the key writes
// the full link to standard error, at most once a minute. Beyond 4 requests at
// once, or 10 a second after a burst of 30, it answers 429.
//
// From the first call on, a timer notes twice a second which locks are held, so
// that the page can say since when.
func Handler(options ...Option) http.Handler {
	c := config{source: track.Look, guard: page.LocalWithKey(os.Stderr)}
	for _, option := range options {
		option(&c)
	}
	track.TimeHolds()
	return page.Handler(c.source, c.guard)
}

// Allow replaces the whole default access check, [Loopback] and the [Key], with
// check. It is called for every request, also while the program is deadlocked,
// so it should take none of the program's locks. Allow panics if check is nil.
func Allow(check func(*http.Request) bool) Option {
	if check == nil {
		panic("lockhttp: Allow: the check is nil")
	}
	return func(c *config) { c.guard = page.UsersGuard(check) }
}

// Loopback reports whether a request comes straight from this machine. It must
// come from a loopback address; name a loopback Host, which a web page that
// rebinds its own name cannot; and carry no header that a proxy adds.
//
// A proxy on this machine that adds no header passes too, with all its clients.
func Loopback(r *http.Request) bool { return page.Loopback(r) }

// Key returns the secret that a [Handler] wants as ?key=, unless it was given
// [Allow]. It is random for each process, unless LOCKGRAPH=key=SECRET sets it.
func Key() string { return page.Key() }
