package ledger

import "testing"

// TestHang never ends: the audit writes to the ledger that is being closed.
func TestHang(*testing.T) {
	l := new(Ledger)
	l.Audit = func() { l.Add() }
	l.Close()
}
