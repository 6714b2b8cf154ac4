// Kilns deadlocks. Two kilns each need the water and the fire, and they take
// them in opposite orders. Each is correct alone.
package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

var water, fire lock.Mutex

// pots is guarded by both locks.
var pots int

func glaze() {
	water.Lock()
	defer water.Unlock()
	fire.Lock()
	defer fire.Unlock()
	pots++
}

func bisque() {
	fire.Lock()
	defer fire.Unlock()
	water.Lock()
	defer water.Unlock()
	pots++
}

// stoke keeps the fire busy while the kilns start. In a real program the
// unlucky timing comes by itself, once in a while.
func stoke(kilns *sync.WaitGroup) {
	fire.Lock()
	defer fire.Unlock()
	kilns.Go(bisque)
	time.Sleep(20 * time.Millisecond)
	kilns.Go(glaze)
	time.Sleep(20 * time.Millisecond)
}

func main() {
	water.SetName("water")
	fire.SetName("fire")
	drawOnDeadlock()
	for range 10 {
		var kilns sync.WaitGroup
		stoke(&kilns)
		kilns.Wait()
	}
	fmt.Println("fired", pots, "pots")
}
