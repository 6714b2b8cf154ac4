//go:build gc && !purego

package here

// IDOffset returns where the runtime's record of a goroutine has its number. If
// that cannot be told it returns zero, where there is an address that no number
// comes near.
func IDOffset() uintptr {
	const searched = 256 // bytes, well within the record
	for offset := uintptr(0); offset < searched; offset += 8 {
		if word(offset) == ID() && agreesElsewhere(func() bool { return word(offset) == ID() }) {
			return offset
		}
	}
	return 0
}

// word reads the runtime's record of the calling goroutine.
func word(offset uintptr) int64
