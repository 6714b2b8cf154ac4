// Courier leaves two goroutines behind. The collector can prove that of only one.
package main

import (
	"io"
	"os"

	"example.com/shop/depot"
)

var kept = depot.NewBelt()

func main() {
	lost := depot.NewBelt()
	lost.Stop()
	go lost.Load("a")
	kept.Stop()
	go func() { kept.Load("b") }()
	io.ReadAll(os.Stdin)
}
