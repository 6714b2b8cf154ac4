// Package ledger is a dependency of the shop. Its lock is out of the shop's sight.
package ledger

import "sync"

// A Ledger adds up amounts.
type Ledger struct {
	mu    sync.Mutex
	total int
}

// Add records an amount.
func (l *Ledger) Add(amount int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total += amount
}

// Audit calls check with the total, which does not change meanwhile.
func (l *Ledger) Audit(check func(total int)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	check(l.total)
}
