// Package ledger has locks that are taken from another package.
package ledger

import "sync"

// A Ledger is a book of entries, with a mutex type of its own.
type Ledger struct {
	Audit func()
	lines int
	mu    guard
}

type guard struct {
	waits int
	inner sync.Mutex
}

func (g *guard) Lock()   { g.inner.Lock() }
func (g *guard) Unlock() { g.inner.Unlock() }

// Close audits the ledger.
func (l *Ledger) Close() {
	l.mu.Lock() // packages
	defer l.mu.Unlock()
	l.Audit()
}

// Add writes a line.
func (l *Ledger) Add() {
	l.mu.Lock() // packages
	defer l.mu.Unlock()
	l.lines++
}
