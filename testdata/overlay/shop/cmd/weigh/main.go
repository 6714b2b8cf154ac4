//go:build cgo

// Weigh has a cycle whose second half runs in a callback from C, and hands C a
// struct that has a lock in it.
package main

// extern void tare(void *scale);
// static inline void calibrate(void *scale) { tare(scale); }
import "C"

import (
	"fmt"
	"os"
	"sync"
	"unsafe"
)

type scale struct{ pan, dial sync.Mutex }

//export tare
func tare(p unsafe.Pointer) {
	s := (*scale)(p)
	s.dial.Lock()
	defer s.dial.Unlock()
	s.pan.Lock()
	defer s.pan.Unlock()
}

func (s *scale) weigh() {
	s.pan.Lock()
	defer s.pan.Unlock()
	s.dial.Lock()
	defer s.dial.Unlock()
}

func main() {
	s := new(scale)
	s.weigh()
	C.calibrate(unsafe.Pointer(s))
	fmt.Println("calibrated")
	if len(os.Args) > 1 { // cgo's pointer check must still refuse this
		C.calibrate(unsafe.Pointer(&struct{ *scale }{s}))
	}
}
