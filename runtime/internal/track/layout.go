package track

import (
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/seam"
)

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

// The same layout is frozen in package seam.
var (
	_ [RecordKey]struct{}   = [unsafe.Offsetof(seam.Record{}.Goroutine)]struct{}{}
	_ [RecordCount]struct{} = [unsafe.Offsetof(seam.Record{}.Count)]struct{}{}
	_ [RecordHolds]struct{} = [unsafe.Offsetof(seam.Record{}.First)]struct{}{}
	_ [RecordGroup]struct{} = [unsafe.Offsetof(seam.Record{}.Group)]struct{}{}
	_ [HoldLock]struct{}    = [unsafe.Offsetof(seam.Hold{}.Lock)]struct{}{}
	_ [HoldEpoch]struct{}   = [unsafe.Offsetof(seam.Hold{}.Epoch)]struct{}{}
	_ [HoldWay]struct{}     = [unsafe.Offsetof(seam.Hold{}.Side)]struct{}{}
	_ [HoldStack]struct{}   = [unsafe.Offsetof(seam.Hold{}.Stack)]struct{}{}
	_ [HoldSeen]struct{}    = [unsafe.Offsetof(seam.Hold{}.Seen)]struct{}{}
	_ [refSync]struct{}     = [1]struct{}{}
)
