package load

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

const (
	quietFor    = time.Second // a run shorter than this shows no progress
	redrawEvery = 100 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// A progress is one line on a terminal that counts the steps of a long run.
// It is safe for concurrent use.
type progress struct {
	w   io.Writer
	now func() time.Time

	mu          sync.Mutex
	next        time.Time // of the earliest redraw
	shown       bool
	stage       string
	done, total int // total is 0 if unknown
}

func newProgress(w io.Writer, now func() time.Time) *progress {
	return &progress{w: w, now: now, next: now().Add(quietFor)}
}

// begin starts to count the steps of another stage.
func (p *progress) begin(stage string, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stage, p.done, p.total = stage, 0, total
}

func (p *progress) step() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	now := p.now()
	if now.Before(p.next) {
		return
	}
	p.next, p.shown = now.Add(redrawEvery), true
	fmt.Fprintf(p.w, "%slockgraph: %s: %d", eraseLine, p.stage, p.done)
	if p.total > 0 {
		fmt.Fprintf(p.w, " of %d", p.total)
	}
}

// erase leaves the terminal as it was found.
func (p *progress) erase() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(p.w, eraseLine)
	}
}

// terminal returns where progress is shown.
func terminal(env *cli.Env) io.Writer {
	if env.IsTerminal(env.Stderr) {
		return env.Stderr
	}
	return io.Discard
}
