// Inorder is the kilns program cured. Both kilns take the water and the fire
// through lock.InOrder, so the order in which they name them does not matter.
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
	release := lock.InOrder(&water, &fire)
	defer release()
	pots++
}

func bisque() {
	release := lock.InOrder(&fire, &water)
	defer release()
	pots++
}

// stoke keeps the fire busy while the kilns start. It is the timing that
// hangs the uncured program.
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
	for range 10 {
		var kilns sync.WaitGroup
		stoke(&kilns)
		kilns.Wait()
	}
	fmt.Println("fired", pots, "pots")
}
