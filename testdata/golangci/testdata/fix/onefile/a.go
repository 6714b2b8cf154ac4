package onefile

import "sync"

var water, fire sync.Mutex

func Glaze() {
	water.Lock()
	defer water.Unlock()
	fire.Lock()
	defer fire.Unlock()
}

func Bake() {
	fire.Lock()
	defer fire.Unlock()
	water.Lock()
	defer water.Unlock()
}
