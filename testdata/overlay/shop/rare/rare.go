// Package rare has hangs that need an unlucky schedule, each beside its repair.
package rare

import "sync"

// A Hatch passes parcels to a porter until it is shut.
type Hatch struct {
	mu      sync.Mutex
	shut    bool
	parcels chan int
	gone    chan struct{}
}

func NewHatch() *Hatch {
	h := &Hatch{parcels: make(chan int), gone: make(chan struct{})}
	go func() {
		for {
			select {
			case <-h.parcels:
			case <-h.gone:
				return
			}
		}
	}()
	return h
}

func (h *Hatch) isShut() bool {
	h.mu.Lock() // checks
	defer h.mu.Unlock()
	return h.shut
}

func (h *Hatch) Pass(parcel int) {
	if !h.isShut() {
		h.parcels <- parcel // passes
	}
}

func (h *Hatch) PassSafely(parcel int) {
	select {
	case h.parcels <- parcel:
	case <-h.gone:
	}
}

func (h *Hatch) Shut() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.shut = true
	close(h.gone)
}

// Scales takes its locks in both orders.
type Scales struct{ pan, dial sync.Mutex }

func (s *Scales) Weigh() {
	s.pan.Lock()
	defer s.pan.Unlock()
	s.dial.Lock() // weighs
	defer s.dial.Unlock()
}

func (s *Scales) Zero() {
	s.dial.Lock()
	defer s.dial.Unlock()
	s.pan.Lock() // zeroes
	defer s.pan.Unlock()
}

// A Safe does too, but no test opens it.
type Safe struct{ key, code sync.Mutex }

func (s *Safe) Open() {
	s.key.Lock()
	defer s.key.Unlock()
	s.code.Lock()
	defer s.code.Unlock()
}

func (s *Safe) Reset() {
	s.code.Lock()
	defer s.code.Unlock()
	s.key.Lock()
	defer s.key.Unlock()
}

// Lend locks a trolley, which another goroutine brings back.
func Lend(trolley *sync.Mutex, back chan<- int) {
	trolley.Lock()
	go func() {
		back <- 1
		trolley.Unlock()
	}()
}
