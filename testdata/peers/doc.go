// Package peers measures lockgraph beside the packages it replaces, and tests it
// with tools that its users should not have to depend on. It is a module of its
// own for that reason.
//
// Each benchmark has a sub-benchmark for every implementation, so one run gives
// the ratios:
//
//	go test -run='^$' -bench=. -count=6 . | go tool benchstat -col=/impl -
package peers
