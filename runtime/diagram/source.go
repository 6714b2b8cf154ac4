package diagram

import (
	"embed"
	_ "unsafe" // for go:linkname
)

// source is this package, for package overlay to build inside GOROOT. The linker
// leaves it out of every other program.
//
//go:linkname source
//go:embed *.go
var source embed.FS //nolint:unused // package overlay reaches it by its symbol
