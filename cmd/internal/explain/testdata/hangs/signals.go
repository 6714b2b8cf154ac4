package main

import (
	"errors"
	"sync"
	"time"
)

type mill struct {
	mu      sync.Mutex
	grain   chan int
	workers sync.WaitGroup
	sacks   int
}

func (m *mill) record() {
	m.mu.Lock() // channel group leak
	defer m.mu.Unlock()
	m.sacks++
}

func (m *mill) pour() {
	m.mu.Lock() // channel consumer
	defer m.mu.Unlock()
	m.grain <- 1 // channel consumer
}

func (m *mill) pourOrSpill() {
	m.mu.Lock() // timeout
	defer m.mu.Unlock()
	select { // timeout
	case m.grain <- 1:
	case <-time.After(time.Hour):
	}
}

func grind(grain <-chan int, between func()) {
	for {
		between()
		<-grain
	}
}

func (m *mill) stop() {
	m.mu.Lock() // group worker
	defer m.mu.Unlock()
	m.workers.Wait() // group worker
}

func (m *mill) weigh(n int) error {
	m.mu.Lock()
	if n < 0 {
		return errors.New("negative weight")
	}
	m.sacks += n
	m.mu.Unlock()
	return nil
}

func newMill() *mill { return &mill{grain: make(chan int)} }

func init() {
	scenes["channel"] = func() {
		m := newMill()
		start(m.pour, func() { grind(m.grain, m.record) })
	}
	scenes["consumer"] = func() {
		m := newMill()
		start(m.pour, func() { grind(m.grain, m.record) }, func() { grind(m.grain, work) })
	}
	scenes["timeout"] = func() {
		m := newMill()
		start(m.pourOrSpill, func() { grind(m.grain, m.record) })
	}
	scenes["group"] = func() {
		g, m := make(gate), newMill()
		m.workers.Go(func() { g.pass(); m.record() })
		together(g, m.stop)
		start(func() { work() }) // not one of the workers
	}
	scenes["worker"] = func() {
		m := newMill()
		m.workers.Go(work)
		start(m.stop, m.record)
	}
	scenes["leak"] = func() {
		m := newMill()
		m.weigh(-1)
		start(m.record, m.record)
	}
	scenes["idle"] = func() { start(make(gate).pass) }
}
