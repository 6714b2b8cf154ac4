// Package copied copies locks, which go vet must flag.
package copied

import "github.com/lockgraph/lockgraph/runtime/lock"

func mutex(lock.Mutex) {}

func rwmutex(lock.RWMutex) {}
