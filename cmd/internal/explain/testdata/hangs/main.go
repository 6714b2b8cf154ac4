// Command hangs sets a scene of blocked goroutines, and prints its own dump.
//
//	hangs SCENE debug=2|debug=1|debug=0|panic|signal|asleep
//
// A line that ends in "// SCENE" is one that the report on that scene must name.
package main

import (
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"time"
)

var scenes = map[string]func(){}

func main() {
	scenes[os.Args[1]]()
	switch os.Args[2] {
	case "debug=2":
		pprof.Lookup("goroutine").WriteTo(os.Stdout, 2)
	case "debug=1":
		pprof.Lookup("goroutine").WriteTo(os.Stdout, 1)
	case "debug=0":
		pprof.Lookup("goroutine").WriteTo(os.Stdout, 0)
	case "panic":
		panic("giving up")
	case "signal":
		os.Stdout.WriteString("ready\n")
		work()
	case "asleep":
		select {}
	}
}

// start runs each function in a goroutine of its own, until that blocks.
func start(functions ...func()) {
	for _, f := range functions {
		go f()
		settle()
	}
}

// settle returns once every other goroutine is blocked.
func settle() {
	stacks := make([]byte, 8<<20)
	moving := regexp.MustCompile(`\n\ngoroutine .*\[(runn|preempted|semacquire|GC |syscall|wait for GC)`)
	for moving.Match(stacks[:runtime.Stack(stacks, true)]) {
		runtime.Gosched()
	}
}

// work stands for anything that takes long and then ends.
func work() { time.Sleep(time.Hour) }

// A gate keeps goroutines in their critical sections until all have got there.
type gate chan struct{}

func (g gate) pass() { <-g }

// together starts the functions, and opens the gate once all are blocked.
func together(g gate, functions ...func()) {
	start(functions...)
	close(g)
	settle()
}
