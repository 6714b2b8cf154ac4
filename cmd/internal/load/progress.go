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

// A progress is one line on a terminal that counts the packages of a long run.
// It is safe for concurrent use.
type progress struct {
	w   io.Writer
	now func() time.Time

	mu          sync.Mutex
	next        time.Time // of the earliest redraw
	shown       bool
	done, total int
}

func newProgress(w io.Writer, now func() time.Time, total int) *progress {
	return &progress{w: w, now: now, total: total, next: now().Add(quietFor)}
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
	fmt.Fprintf(p.w, "%slockgraph: packages analyzed: %d of %d", eraseLine, p.done, p.total)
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
