//go:build !lockgraph_off

package track

import "unsafe"

// Enabled is false when the build tag lockgraph_off compiles tracking out.
const Enabled = true

// A Lock is the tracker's part of a lock. Its zero value is ready. Zeroing or
// copying an unlocked one gives a lock with no history.
type Lock struct {
	// empty always is, but its data pointer leads to the anchor once there is
	// something to remember. The garbage collector follows that pointer, while ==,
	// reflect.DeepEqual and fmt do not, so a used lock equals a fresh one.
	empty string
}

//go:norace
func (l *Lock) anchor() *anchor { return *(**anchor)(unsafe.Pointer(&l.empty)) }

//go:norace
func (l *Lock) setAnchor(a *anchor) { *(**anchor)(unsafe.Pointer(&l.empty)) = a }
