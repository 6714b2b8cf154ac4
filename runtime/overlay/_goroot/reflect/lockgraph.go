package reflect

import (
	"internal/abi"
	"sync"
	"unsafe"
)

// lockgraphNumField returns how many fields one of sync's locks has before the
// tracker's, and zero for any other type.
func lockgraphNumField(t *abi.Type) int {
	if t != abi.TypeFor[sync.Mutex]() && t != abi.TypeFor[sync.RWMutex]() {
		return 0
	}
	return len((*structType)(unsafe.Pointer(t)).Fields) - 1
}
