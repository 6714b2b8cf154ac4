package twofiles

import "sync"

var water, fire sync.Mutex

func Glaze() {
	water.Lock()
	defer water.Unlock()
	fire.Lock()
	defer fire.Unlock()
}
