// Package belt hangs on a channel, with no lock involved: a cracked pot stops
// the belt without a word to whoever waits for it.
package belt

// A Belt carries pots to the kiln.
type Belt struct {
	pots    chan string
	stopped chan struct{}
	carried int
}

// Start returns a running belt.
func Start() *Belt {
	b := &Belt{pots: make(chan string, 8), stopped: make(chan struct{})}
	go b.run()
	return b
}

func (b *Belt) run() {
	for pot := range b.pots {
		if pot == "cracked" {
			return
		}
		b.carried++
	}
	close(b.stopped)
}

// Load puts a pot on the belt.
func (b *Belt) Load(pot string) { b.pots <- pot }

// Stop waits for the belt to empty, and returns how many pots it carried.
func (b *Belt) Stop() int {
	close(b.pots)
	<-b.stopped
	return b.carried
}
