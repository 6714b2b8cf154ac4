package track

import "unsafe"

// The layout of the records, for the assembly twin of Cached, Reserve, Commit and
// ReleaseNewest in package lock.
const (
	RecentMask = len(recent) - 1

	RecordKey    = unsafe.Offsetof(Goroutine{}.key)
	RecordCount  = unsafe.Offsetof(Goroutine{}.n)
	RecordHolds  = unsafe.Offsetof(Goroutine{}.holds)
	RecordGroup  = unsafe.Offsetof(Goroutine{}.group)
	RecordInline = unsafe.Offsetof(Goroutine{}.inline)

	HoldSize  = unsafe.Sizeof(Hold{})
	HoldLock  = unsafe.Offsetof(Hold{}.lock)
	HoldEpoch = unsafe.Offsetof(Hold{}.epoch)
	HoldWay   = unsafe.Offsetof(Hold{}.way)
	HoldGroup = unsafe.Offsetof(Hold{}.group)
	HoldSeen  = unsafe.Offsetof(Hold{}.seen)
	HoldStack = unsafe.Offsetof(Hold{}.Stack)

	AnchorNode = unsafe.Offsetof(anchor{}.node)
	NodeEpoch  = unsafe.Offsetof(node{}.epoch)
)

// Globals returns the variables that the assembly reads.
func Globals() (records *[RecentMask + 1]*Goroutine, learns *bool) { return &recent, &learning }
