// Package glaze has a hang that its test almost never meets.
package glaze

import "sync"

// A Booth sprays pots, one at a time, until it is closed.
type Booth struct {
	mu     sync.Mutex
	closed bool
	pots   chan string
	stop   chan struct{}
}

// Open starts a booth.
func Open() *Booth {
	b := &Booth{pots: make(chan string), stop: make(chan struct{})}
	go b.spray()
	return b
}

func (b *Booth) spray() {
	for {
		select {
		case <-b.pots:
		case <-b.stop:
			return
		}
	}
}

// Glaze reports whether the booth took the pot.
func (b *Booth) Glaze(pot string) bool {
	if b.isClosed() {
		return false
	}
	b.pots <- pot // If Close has run since the check, nobody receives.
	return true
}

func (b *Booth) isClosed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.closed
}

// Close stops the booth.
func (b *Booth) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	close(b.stop)
}
