module github.com/lockgraph/lockgraph/testdata/peers

go 1.26.0

replace github.com/lockgraph/lockgraph => ../..

require (
	github.com/linkdata/deadlock v0.5.5
	github.com/sasha-s/go-deadlock v0.3.9
	github.com/lockgraph/lockgraph v0.0.0-00010101000000-000000000000
	go.uber.org/goleak v1.3.0
	golang.org/x/sync v0.25.0
	golang.org/x/time v0.16.0
)

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
	github.com/petermattis/goid v0.0.0-20261130150734-ea4830277a12 // indirect
	golang.org/x/perf v0.0.0-20260929162123-406019bb8b68 // indirect
)

tool golang.org/x/perf/cmd/benchstat
