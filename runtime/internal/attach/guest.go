//go:build !lockgraph_off

package attach

// The overlay's copy of the package lacks this file.

import (
	_ "unsafe" // for go:linkname

	"github.com/lockgraph/lockgraph/runtime/internal/seam"
)

// hasGuest gives seam.HasGuest its value, at link time.
//
//go:linkname hasGuest lockgraph/v2.hasGuest
var hasGuest = true

func init() {
	warnIfUnserved()
	if seam.Host != nil {
		seam.Host(tracker())
	} else {
		seam.Guest = tracker()
	}
}
