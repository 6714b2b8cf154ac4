// Package kiln has a cycle, and a lock outside it.
package kiln

import "sync"

var fire, water, log sync.Mutex

func Glaze() {
	water.Lock()
	defer water.Unlock()
	fire.Lock()
	defer fire.Unlock()
}

func Bisque() {
	fire.Lock()
	defer fire.Unlock()
	water.Lock()
	defer water.Unlock()
}

func Stoke() {
	fire.Lock()
	defer fire.Unlock()
	log.Lock()
	defer log.Unlock()
}
