//go:build purego && (go1.28 || wasm || !gc)

package here

// QuickID is [ID] in a form that inlines. It returns zero where it cannot tell.
func QuickID() int64 { return 0 }
