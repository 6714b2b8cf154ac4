// Package page is the debug endpoint behind package lockhttp. The overlay builds it
// inside GOROOT too, so it knows the tracker only as a [Source] of snapshots.
package page

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/bucket"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Bounds on one handler's work.
const (
	burst        = 30
	perSecond    = 10
	concurrently = 4
	// patience is how long a slow client may keep its place among those.
	patience = time.Minute
	// maxSurveyed is the most goroutines that are surveyed unasked. That stops the
	// world for a millisecond for each surveyedPerMillisecond, or longer if their stacks are deep.
	maxSurveyed            = 10_000
	surveyedPerMillisecond = 200
)

// A Source takes a snapshot. With survey, that has the waits for channels and groups too.
type Source func(survey bool) graph.Snapshot

// Handler returns the endpoint that lockhttp.Handler describes.
func Handler(source Source, guard Guard) http.Handler {
	return &handler{source, guard, rate{bucket: bucket.New(burst, perSecond, time.Second)}, make(chan struct{}, concurrently)}
}

// A handler's own limits are not package limit's, which would show on the page.
type handler struct {
	source  Source
	guard   Guard
	rate    rate
	workers chan struct{}
}

// A rate is a bucket that goroutines share.
type rate struct {
	mu     sys.VisibleMutex
	bucket bucket.Bucket
}

func (r *rate) allow() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bucket.AllowAt(time.Now())
}

// ServeHTTP checks access first, so that strangers cannot use up the rate of
// those who are allowed in.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", contentPolicy())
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
	select {
	case h.workers <- struct{}{}:
		defer func() { <-h.workers }()
		if h.rate.allow() {
			h.serve(w, r, q)
			return
		}
	default:
	}
	w.Header().Set("Retry-After", "1")
	fail(w, http.StatusTooManyRequests, "too many requests; try again in a second")
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request, q query) {
	// A writer that has no deadlines is served without one.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	body := &body{Writer: w}
	if r.Method == http.MethodHead {
		body.Writer = io.Discard
	}
	w.Header().Set("Content-Type", q.format.contentType)
	if err := q.format.write(r.Context(), body, h.look(r.Context(), q), q); err != nil && !body.started {
		fail(w, statusOf(err), err.Error())
	}
}

// look takes a snapshot, and a second one if the first has a ring too young to judge.
func (h *handler) look(ctx context.Context, q query) sight {
	goroutines := runtime.NumGoroutine()
	survey := q.survey == "1" || q.survey == "" && goroutines <= maxSurveyed
	s := h.source(survey)
	v := s.Verdict()
	if v.Unsettled {
		select {
		case <-ctx.Done():
		case <-time.After(graph.Settle):
			s = h.source(survey)
			v = s.Verdict()
		}
	}
	return sight{s, v, time.Duration(goroutines) * time.Millisecond / surveyedPerMillisecond}
}

// A sight is a snapshot and the verdict on it.
type sight struct {
	graph.Snapshot
	verdict graph.Verdict
	// pause is the least time for which a survey stops the world.
	pause time.Duration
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
