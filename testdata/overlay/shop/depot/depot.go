// Package depot has waits of every kind. The comment after a line names it for the tests of lockgraph.
package depot

import (
	"sync"
	"time"
)

// A Belt carries parcels until it is stopped.
type Belt struct {
	parcels chan string
	stop    chan struct{}
	stopped chan struct{}
}

func NewBelt() *Belt {
	b := &Belt{parcels: make(chan string), stop: make(chan struct{}), stopped: make(chan struct{})}
	go b.run()
	return b
}

func (b *Belt) run() {
	defer close(b.stopped)
	for {
		select {
		case <-b.parcels: // receives
		case <-b.stop:
			return
		}
	}
}

// Load hangs on a belt that has been stopped.
func (b *Belt) Load(parcel string) {
	b.parcels <- parcel // loads
}

func (b *Belt) Stop() {
	close(b.stop)
	<-b.stopped
}

// A Van makes one trip at a time. The trip unlocks what Send has locked.
type Van struct{ away sync.Mutex }

func (v *Van) Send(trip time.Duration) {
	v.away.Lock()
	go func() {
		defer v.away.Unlock()
		time.Sleep(trip)
	}()
}

// A Gate is never handed off, but one path leaves it locked.
type Gate struct {
	mu   sync.Mutex
	shut bool
}

func (g *Gate) Shut() {
	g.mu.Lock() // shuts
	if g.shut {
		return
	}
	g.shut = true
	g.mu.Unlock()
}

// A Shift takes its locks in one order while it lasts, and in the other before and after.
type Shift struct {
	rota, clock sync.Mutex
	over        chan struct{}
}

func NewShift() *Shift {
	s := &Shift{over: make(chan struct{})}
	s.plan()
	return s
}

func (s *Shift) plan() {
	s.clock.Lock()
	s.rota.Lock()
	s.rota.Unlock()
	s.clock.Unlock()
}

func (s *Shift) Work() {
	defer close(s.over)
	s.rota.Lock()
	s.clock.Lock()
	s.clock.Unlock()
	s.rota.Unlock()
}

// A Route is a Shift that is not planned.
type Route struct {
	stops, log sync.Mutex
	over       chan struct{}
}

func NewRoute() *Route { return &Route{over: make(chan struct{})} }

func (r *Route) Drive() {
	defer close(r.over)
	r.stops.Lock()
	r.log.Lock()
	r.log.Unlock()
	r.stops.Unlock()
}

func (r *Route) File() {
	<-r.over
	r.log.Lock()
	r.stops.Lock()
	r.stops.Unlock()
	r.log.Unlock()
}

// Peek is File without its wait.
func (r *Route) Peek() {
	r.log.Lock()
	r.stops.Lock()
	r.stops.Unlock()
	r.log.Unlock()
}

func (r *Route) Audit() {
	r.log.Lock()
	r.stops.Lock() //lockgraph:ignore cycle audits are at night
	r.stops.Unlock()
	r.log.Unlock()
}
