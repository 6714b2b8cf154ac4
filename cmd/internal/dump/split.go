package dump

import "slices"

// A splitter decides where one dump ends and the next begins.
//
// Only some dumps have a banner. The sure sign of a new one is a goroutine id
// that comes again; it then began at the goroutine that printed it, which the
// runtime lists first, as running.
type splitter struct {
	dumps   []*Dump
	index   map[int64]int // by id, the place of each goroutine in the last dump
	printer int           // the place of its latest running goroutine
}

func (s *splitter) empty() bool {
	return len(s.dumps) == 0
}

func (s *splitter) last() *Dump {
	return s.dumps[len(s.dumps)-1]
}

func (s *splitter) open(d *Dump) {
	s.dumps = append(s.dumps, d)
	s.index, s.printer = map[int64]int{}, 0
}

// add takes the next goroutine; crashed says that a banner came before it.
func (s *splitter) add(g *Goroutine, crashed bool) {
	scheduler := g.ID == 0 && !g.Headless // SIGQUIT shows the stack of the thread that took it
	if s.empty() || s.last().Profile || crashed && (scheduler || g.State == "running") {
		s.open(new(Dump))
	} else if earlier, again := s.index[g.ID]; again && !scheduler {
		s.splitAfter(earlier)
	}
	if !scheduler {
		s.append(g)
	}
}

// splitAfter opens a dump that cannot include the goroutine at the given place.
func (s *splitter) splitAfter(place int) {
	old, start := s.last(), s.printer
	if start <= place {
		start = len(old.Goroutines)
	}
	moved := old.Goroutines[start:]
	old.Goroutines = old.Goroutines[:start:start]
	s.open(new(Dump))
	for _, g := range moved {
		s.append(g)
	}
}

func (s *splitter) append(g *Goroutine) {
	d := s.last()
	if g.State == "running" {
		s.printer = len(d.Goroutines)
	}
	s.index[g.ID] = len(d.Goroutines)
	d.Goroutines = append(d.Goroutines, g)
}

func (s *splitter) addRecord(g *Goroutine) {
	if s.empty() || !s.last().Profile {
		s.open(&Dump{Profile: true})
	}
	s.last().Goroutines = append(s.last().Goroutines, g)
}

// result returns the dumps in which at least one stack could be read.
func (s *splitter) result() []*Dump {
	dumps := slices.DeleteFunc(s.dumps, func(d *Dump) bool {
		return !slices.ContainsFunc(d.Goroutines, func(g *Goroutine) bool { return len(g.Stack) > 0 })
	})
	for _, d := range dumps {
		d.Line = d.Goroutines[0].line
	}
	return dumps
}
