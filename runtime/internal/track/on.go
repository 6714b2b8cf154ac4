//go:build !lockgraph_off

package track

// Enabled is false when the build tag lockgraph_off compiles tracking out.
const Enabled = true

// A Lock is the tracker's part of a lock. Its zero value is ready, and it stays
// zero until there is something to remember beyond who holds it. Zeroing or
// copying an unlocked one gives a lock with no history.
type Lock struct{ to *anchor }

//go:norace
func (l *Lock) anchor() *anchor { return l.to }

//go:norace
func (l *Lock) setAnchor(a *anchor) { l.to = a }
