// Package lockhttp serves a page that shows a running program's locks: whether
// it is deadlocked, who holds what, who waits, and in what order locks nest.
//
// Nothing is registered on import. Mount the handler under any path:
//
//	mux.Handle("/debug/locks", lockhttp.Handler())
//
// It answers while the program is deadlocked, because it reads only the
// tracker's records and takes none of the program's locks.
package lockhttp

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/live"
	"github.com/lockgraph/lockgraph/runtime/limit"
)

// Bounds on one handler's work.
const (
	burst        = 30
	perSecond    = 10
	concurrently = 4
	// patience is how long a slow client may keep its place among those.
	patience = time.Minute
)

// An Option configures a [Handler].
type Option func(*handler)

// Handler returns the debug endpoint. It answers GET and HEAD with a page, or
// with the format that ?format= names: text, json, dot, or svg, which needs
// Graphviz on the server. With ?refresh=SECONDS the page keeps itself current.
//
// Stacks are sensitive, so unless [Allow] says otherwise it serves only the
// requests that [Loopback] accepts and that show the [Key], which a browser
// then remembers. Others get status 403, and one that lacks only the key writes
// the full link to standard error, at most once a minute. Beyond 4 requests at
// once, or 10 a second after a burst of 30, it answers 429.
func Handler(options ...Option) http.Handler {
	h := &handler{
		guard:    newKeyGuard(),
		snapshot: live.Snapshot,
		rate:     limit.NewTokenBucket(burst, perSecond, time.Second),
		workers:  limit.NewSemaphore(concurrently, limit.Name(live.OwnPool), limit.MaxWaiting(0)),
	}
	for _, option := range options {
		option(h)
	}
	return h
}

type handler struct {
	guard    guard
	snapshot func() graph.Snapshot
	rate     *limit.TokenBucket
	workers  *limit.Semaphore
}

// ServeHTTP checks access first, so that strangers cannot use up the rate of
// those who are allowed in.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("Referrer-Policy", "no-referrer") // the address may hold the key
	refused := h.guard.admit(w, r)
	switch q, err := parseQuery(r, h.guard); {
	case refused != nil:
		fail(w, http.StatusForbidden, refused.Error())
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		fail(w, http.StatusMethodNotAllowed, "only GET and HEAD are served")
	case err != nil:
		fail(w, http.StatusBadRequest, err.Error())
	default:
		h.admit(w, r, q)
	}
}

func (h *handler) admit(w http.ResponseWriter, r *http.Request, q query) {
	// Unlike Do, Acquire adds no edge to the order graph that it serves.
	release, err := h.workers.Acquire(context.WithoutCancel(r.Context()))
	if err == nil {
		defer release()
	}
	if err != nil || !h.rate.Allow() {
		w.Header().Set("Retry-After", "1")
		fail(w, http.StatusTooManyRequests, "too many requests; try again in a second")
		return
	}
	// A writer that has no deadlines is served without one.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	h.serve(w, r, q)
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request, q query) {
	body := &body{Writer: w}
	if r.Method == http.MethodHead {
		body.Writer = io.Discard
	}
	w.Header().Set("Content-Type", q.format.contentType)
	if err := q.format.write(r.Context(), body, h.look(r.Context()), q); err != nil && !body.started {
		fail(w, statusOf(err), err.Error())
	}
}

// look takes a snapshot, and a second one if the first has a ring too young to judge.
func (h *handler) look(ctx context.Context) sight {
	s := h.snapshot()
	v := s.Verdict()
	if v.Unsettled {
		select {
		case <-ctx.Done():
		case <-time.After(graph.Settle):
			s = h.snapshot()
			v = s.Verdict()
		}
	}
	return sight{s, v}
}

// A sight is a snapshot and the verdict on it.
type sight struct {
	graph.Snapshot
	verdict graph.Verdict
}

// A body remembers whether it is too late to send an error instead.
type body struct {
	io.Writer
	started bool
}

func (b *body) Write(p []byte) (int, error) {
	b.started = true
	return b.Writer.Write(p)
}

func fail(w http.ResponseWriter, status int, cause string) {
	http.Error(w, "lockhttp: "+cause, status)
}
