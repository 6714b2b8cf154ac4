// Till runs into the cycle of package stock. With the argument "serve" it then
// waits for a signal; with "fail" it exits with status 3.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"example.com/shop/stock"
)

func main() {
	var shelf stock.Shelf
	shelf.Sell(1)
	fmt.Println("balanced:", shelf.Balanced(), os.Args[1:])
	switch {
	case slices.Contains(os.Args, "serve"):
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
		fmt.Println("serving")
		fmt.Println("stopped by", <-stop)
	case slices.Contains(os.Args, "fail"):
		os.Exit(3)
	}
}
