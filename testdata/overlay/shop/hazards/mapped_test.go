//go:build unix

package hazards

import (
	"runtime"
	"syscall"
	"testing"
	"unsafe"
)

func TestCycleInMappedMemory(t *testing.T) {
	page, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	pair := (*[2]node)(unsafe.Pointer(&page[0]))
	descend(&pair[0], &pair[1])
	runtime.GC()
	descend(&pair[1], &pair[0])
	if err := syscall.Munmap(page); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
}
