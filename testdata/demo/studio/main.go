// Studio is a service that knows nothing of lockgraph. It keeps running, but
// its first batch hangs, and holds the lock that the second needs.
package main

import (
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/testdata/demo/belt"
)

type studio struct {
	mu    sync.Mutex
	fired int
}

func (s *studio) fire(pot string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := belt.Start()
	b.Load(pot)
	s.fired += b.Stop()
}

func main() {
	var s studio
	go s.fire("cracked")
	time.Sleep(100 * time.Millisecond)
	go s.fire("bowl")
	time.Sleep(time.Hour)
}
