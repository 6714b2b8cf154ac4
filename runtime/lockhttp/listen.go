package lockhttp

import (
	_ "unsafe" // for go:linkname

	"github.com/lockgraph/lockgraph/runtime/internal/page"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// serves gives seam.GuestServes its value, at link time.
//
//go:linkname serves lockgraph/v2.guestServes
var serves = true

func init() {
	if address := settings.FromEnv().HTTP; address != "" && !seam.HostServes {
		track.TimeHolds()
		page.Serve(address, track.Look, func(run func()) { go run() })
	}
}
