// Package gated takes two locks in both orders, but always under a third.
package gated

import "sync"

var gate, fire, water sync.Mutex

func Glaze() {
	gate.Lock()
	defer gate.Unlock()
	water.Lock()
	defer water.Unlock()
	fire.Lock()
	defer fire.Unlock()
}

func Bisque() {
	gate.Lock()
	defer gate.Unlock()
	fire.Lock()
	defer fire.Unlock()
	water.Lock()
	defer water.Unlock()
}
