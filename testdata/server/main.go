// Server is a small service that deadlocks on request, to show the debug
// endpoint and the metrics.
//
//	go run ./testdata/server
//	curl -X POST localhost:6060/deadlock
//
// Then open the link that it prints. A POST to /stall gives a stall,
// after 30 seconds or the time in LOCKGRAPH=stall=2s. With ?alone=10s, the
// lock is held for that long before anybody waits for it.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lockgraph/lockgraph/runtime/lockhttp"
	"github.com/lockgraph/lockgraph/runtime/lockprom"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:6060", "where to listen")
	name := flag.String("name", "fire", "what to call the fire lock")
	orders := flag.Int("orders", 10000, "how many goroutines pile up behind the deadlock")
	flag.Parse()

	prometheus.MustRegister(lockprom.NewCollector())
	mux := http.NewServeMux()
	mux.Handle("/debug/locks", lockhttp.Handler())
	mux.Handle("/metrics", promhttp.Handler())

	p := newPottery(*name)
	mux.HandleFunc("POST /deadlock", func(http.ResponseWriter, *http.Request) { p.deadlock(*orders) })
	mux.HandleFunc("POST /stall", func(_ http.ResponseWriter, r *http.Request) {
		alone, _ := time.ParseDuration(r.FormValue("alone"))
		go p.stall(alone)
		time.Sleep(alone)
	})

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s/debug/locks?key=%s\n", listener.Addr(), url.QueryEscape(lockhttp.Key()))
	log.Fatal((&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener))
}
