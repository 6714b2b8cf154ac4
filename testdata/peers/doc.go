// Package peers measures lockgraph beside the packages it replaces, and tests it
// with tools that its users should not have to depend on. It is a module of its
// own for that reason.
//
// Each benchmark has a sub-benchmark for every implementation, so one run gives
// the ratios. Many short rounds spread a machine's noise over all the columns:
//
//	for i in $(seq 10); do go test -run='^$' -bench=. -skip='Report|Snapshot' -benchtime=100ms .; done |
//		go tool benchstat -col=/impl -
package peers
