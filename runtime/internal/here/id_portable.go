//go:build purego

package here

import "github.com/lockgraph/lockgraph/runtime/internal/sys"

// ID returns the runtime's number for the calling goroutine.
func ID() int64 { return sys.OwnHeader().ID }

// QuickID is [ID] in a form that inlines. It returns zero where it cannot tell.
func QuickID() int64 { return 0 }
