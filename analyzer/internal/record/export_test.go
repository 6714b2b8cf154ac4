package record

// Reencode encodes r afresh, even if it was decoded.
func Reencode(r *Record) []byte { return codec.Encode(r) }
