package main

import (
	"context"
	"log"
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/runtime/limit"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

type pottery struct {
	fire, water lock.Mutex
	shelf       lock.RWMutex
	workshop    *limit.Bulkhead[string]
	bell        chan struct{}
	pots        int
}

func newPottery(fire string) *pottery {
	p := &pottery{
		workshop: limit.NewBulkhead(map[string]int{"wheels": 4, "brushes": 2}, limit.Name("workshop")),
		bell:     make(chan struct{}),
	}
	p.fire.SetName(fire)
	p.water.SetName("water")
	p.shelf.SetName("shelf")
	return p
}

// deadlock starts two kilns that take their locks in opposite orders, and
// lets neither go on before both have their first.
func (p *pottery) deadlock(orders int) {
	var loaded sync.WaitGroup
	loaded.Add(2)
	go p.glaze(&loaded)
	go p.bisque(&loaded)
	loaded.Wait()
	for range orders {
		go p.takeOrder()
	}
}

func (p *pottery) glaze(loaded *sync.WaitGroup) {
	p.water.Lock()
	defer p.water.Unlock()
	loaded.Done()
	loaded.Wait()
	p.fire.Lock() // glaze waits here
	defer p.fire.Unlock()
	p.pots++
}

func (p *pottery) bisque(loaded *sync.WaitGroup) {
	p.fire.Lock()
	defer p.fire.Unlock()
	loaded.Done()
	loaded.Wait()
	p.water.Lock() // bisque waits here
	defer p.water.Unlock()
	p.pots++
}

func (p *pottery) takeOrder() {
	p.water.Lock()
	defer p.water.Unlock()
	p.pots--
}

// stall keeps the shelf while it waits for a bell that nobody rings. Painters
// take the brushes and then wait for the shelf, so the rest get no brush.
func (p *pottery) stall(alone time.Duration) {
	p.shelf.Lock()
	defer p.shelf.Unlock()
	time.Sleep(alone)
	for range 5 {
		go p.paint()
	}
	<-p.bell
}

func (p *pottery) paint() {
	err := p.workshop.Do(context.Background(), "brushes", func() error {
		p.shelf.RLock()
		defer p.shelf.RUnlock()
		log.Println("painted a pot")
		return nil
	})
	if err != nil {
		log.Println(err)
	}
}
