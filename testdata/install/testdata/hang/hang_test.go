package hang

import (
	"sync"
	"testing"
)

var mu sync.Mutex

func inner() {
	mu.Lock()
	defer mu.Unlock()
}

func TestHang(t *testing.T) {
	mu.Lock()
	defer mu.Unlock()
	inner()
}
