package track

// A sample is a private copy of one goroutine's record.
type sample struct {
	id    int64
	holds []use
	// wait has a nil lock if there is none.
	wait waitSample
}

// A use is a hold or a wait.
type use struct {
	lock  *node
	way   Way
	stack Stack
	// seen is when a hold was first seen.
	seen moment
}

type waitSample struct {
	use
	since     int64
	stalled   bool
	cause     *deadlock
	whole     []uintptr
	delegated bool
}

// callers returns as much of the wait's stack as is known.
func (w *waitSample) callers() []uintptr {
	if len(w.whole) > 0 {
		return w.whole
	}
	return w.stack[:]
}

func (s *sample) waitID() waitID { return waitID{s.id, s.wait.since} }

// sampleAll copies every record that holds or waits for something, and adds
// the permits that have no known holder. A running goroutine's holds change as
// they are read, so its sample may be a little ahead of the others or behind.
func sampleAll() []sample {
	var samples []sample
	for i := range shards {
		samples = shards[i].appendAll(samples)
	}
	return appendLoans(samples)
}

//go:norace
func (s *shard) appendAll(samples []sample) []sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.records.chains {
		for ; e != nil; e = e.next {
			if one := e.value.sample(); len(one.holds) > 0 || one.wait.lock != nil {
				samples = append(samples, one)
			}
		}
	}
	return samples
}

// sampleWaiters copies the records of those that have waited since before a
// time: everyone's, or only of those that could be part of a cycle.
func sampleWaiters(before int64, everyone bool) []sample {
	var samples []sample
	for i := range shards {
		samples = shards[i].appendWaiters(samples, before, everyone)
	}
	return samples
}

//go:norace
func (s *shard) appendWaiters(samples []sample, before int64, everyone bool) []sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	for place := s.waits.following(); place != nil; place = place.following() {
		w := place.value
		if w.since > before || !everyone && !w.canBlockOthers() {
			continue
		}
		if one := w.g.sample(); one.wait.lock != nil {
			samples = append(samples, one)
		}
	}
	return samples
}

// sample copies the record. Each lock gets a node, so that it has the same ID in
// every report. The caller holds the shard's mutex.
//
//go:norace
func (g *Goroutine) sample() sample {
	s := sample{id: g.id}
	for i := range g.n {
		h := &g.holds[i]
		if l := h.lock; l.p != nil && !h.void(l) {
			s.holds = append(s.holds, use{l.node(), h.way, h.Stack, h.seen.note()})
		}
	}
	if w := g.wait; w != nil && w.lock.p != nil && !w.over() {
		s.wait = waitSample{use{w.lock.node(), w.way, w.stack, 0}, w.since, w.stalled, w.cause, make([]uintptr, len(w.whole)), w.delegated}
		for i, pc := range w.whole { //nolint:staticcheck // The race detector sees into copy.
			s.wait.whole[i] = pc
		}
	}
	return s
}

// noteHolds starts the age of every hold that has none.
//
//go:norace
func noteHolds() {
	for i := range shards {
		shards[i].mu.Lock()
		for _, g := range shards[i].records.values() {
			for j := range g.n {
				g.holds[j].seen.note()
			}
		}
		shards[i].mu.Unlock()
	}
}
