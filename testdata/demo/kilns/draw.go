package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockgraph/lockgraph/runtime/diagram"
	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// drawOnDeadlock has a deadlock printed and drawn, and then ends the program.
// Without it the report is printed all the same.
func drawOnDeadlock() {
	file := flag.String("dot", filepath.Join(os.TempDir(), "kilns.dot"), "write the diagram to this `file`")
	flag.Parse()
	lock.Configure(lock.ExitOnReport(1), lock.ReportTo(func(r graph.Report) {
		fmt.Fprintln(os.Stderr, r)
		if err := draw(*file); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return
		}
		fmt.Printf("wrote the diagram; to see it: dot -Tsvg -O %s\n", *file)
	}))
}

func draw(file string) error {
	var dot bytes.Buffer
	if err := diagram.WriteDOT(&dot, lock.Snapshot()); err != nil {
		return err
	}
	return os.WriteFile(file, dot.Bytes(), 0o644)
}
