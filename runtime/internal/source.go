// Package internal embeds the source of the packages below it that the overlay
// builds inside GOROOT. It lies here because go:embed cannot reach upward.
package internal

import "embed"

// Source holds those packages, which may import only one another, packages
// graph, diagram and here, and the standard library.
//
//go:embed agent/*.go attach/*.go bucket/*.go consult/*.go page/*.go page/assets schedule/*.go seam/*.go settings/*.go spell/*.go suppress/*.go sys/*.go track/*.go zeroed/*.go
var Source embed.FS
