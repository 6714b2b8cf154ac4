package attach

import (
	"fmt"
	"os"

	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

func look(survey bool) []byte { return encode(track.Look(survey)) }

func warnIfUnserved() {
	if settings.FromEnv().HTTP != "" && !seam.HostServes && !seam.GuestServes {
		fmt.Fprintln(os.Stderr, "lockgraph: ignoring http= in LOCKGRAPH: this program has no page; import package lockhttp, or build it with 'lockgraph build'")
	}
}
