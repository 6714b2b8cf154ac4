// Libraries imports every public package, as a user's program would.
package main

import (
	"log"
	"os"

	_ "github.com/lockgraph/lockgraph/analyzer"
	_ "github.com/lockgraph/lockgraph/analyzer/golangci"
	"github.com/lockgraph/lockgraph/runtime/diagram"
	_ "github.com/lockgraph/lockgraph/runtime/limit"
	"github.com/lockgraph/lockgraph/runtime/lock"
	_ "github.com/lockgraph/lockgraph/runtime/lockhttp"
	_ "github.com/lockgraph/lockgraph/runtime/lockprom"
	_ "github.com/lockgraph/lockgraph/runtime/locktest"
)

func main() {
	var a, b lock.Mutex
	defer lock.InOrder(&a, &b)()
	if err := diagram.WriteDOT(os.Stdout, lock.Snapshot()); err != nil {
		log.Fatal(err)
	}
}
