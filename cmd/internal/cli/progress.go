package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	quietFor    = time.Second // a run shorter than this shows no progress
	redrawEvery = 100 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// A Progress is one line on a terminal that follows a long run. It is safe for concurrent use.
type Progress struct {
	w   io.Writer
	now func() time.Time

	mu    sync.Mutex
	next  time.Time // of the earliest redraw
	shown bool
}

// Progress returns a line on standard error, which shows only if that is a terminal.
func (e *Env) Progress() *Progress {
	if e.isTerminal(e.Stderr) {
		return newProgress(e.Stderr, time.Now)
	}
	return newProgress(io.Discard, time.Now)
}

func newProgress(w io.Writer, now func() time.Time) *Progress {
	return &Progress{w: w, now: now, next: now().Add(quietFor)}
}

// Show replaces the line, unless that was done a moment ago.
func (p *Progress) Show(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if now.Before(p.next) {
		return
	}
	p.next, p.shown = now.Add(redrawEvery), true
	fmt.Fprintf(p.w, "%slockgraph: %s", eraseLine, line)
}

// Erase leaves the terminal as it was found.
func (p *Progress) Erase() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(p.w, eraseLine)
	}
}
