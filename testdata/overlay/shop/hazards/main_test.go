// Package hazards holds tests to be run one at a time under lockgraph test. Each
// either ends in a report, or is correct code that resembles one that does.
package hazards

import (
	"os"
	"sync"
	"syscall"
	"testing"
)

// TestMain tries, as ENDING says, to make a failure look like success.
func TestMain(m *testing.M) {
	switch os.Getenv("ENDING") {
	case "exit":
		m.Run()
		os.Exit(0)
	case "syscall":
		m.Run()
		syscall.Exit(0)
	case "silence":
		os.Clearenv()
		os.Stderr, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		m.Run()
	case "teardown":
		code := m.Run()
		invert()
		os.Exit(code)
	default:
		m.Run()
	}
}

func invert() {
	var water, fire sync.Mutex
	water.Lock()
	fire.Lock()
	fire.Unlock()
	water.Unlock()

	fire.Lock()
	water.Lock()
	water.Unlock()
	fire.Unlock()
}
