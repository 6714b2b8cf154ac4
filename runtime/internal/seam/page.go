package seam

import _ "unsafe" // for go:linkname

// The linker sets these, so they are known whichever party is initialised first.
var (
	// HostServes says that the overlay's copy of the debug endpoint answers LOCKGRAPH=http=ADDRESS.
	//
	//go:linkname HostServes lockgraph/v2.hostServes
	HostServes bool

	// GuestServes says that the program imports package lockhttp, which does so otherwise.
	//
	//go:linkname GuestServes lockgraph/v2.guestServes
	GuestServes bool
)
