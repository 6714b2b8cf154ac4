//go:build !unix

package gocmd

import (
	"os"
	"os/exec"
)

var passedSignals = []os.Signal{os.Interrupt}

// A job is the go command and all that it starts. The console interrupts each
// of them itself, so we only have to outlive them.
type job struct{}

func newJob(*exec.Cmd) job   { return job{} }
func (job) signal(os.Signal) {}
func (job) close()           {}
