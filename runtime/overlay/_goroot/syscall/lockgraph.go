package syscall

import _ "unsafe" // for go:linkname

// The runtime defines the symbol syscall.Exit, so the function that programs
// know by that name needs another.
//
//go:linkname lockgraphRuntimeExit syscall.Exit
//go:linkname Exit syscall.lockgraphExit

// LockgraphExiting is called as the process exits, and may change its status.
var LockgraphExiting = func(code int) int { return code }

// Exit ends the process.
func Exit(code int) { lockgraphRuntimeExit(LockgraphExiting(code)) }
