module github.com/lockgraph/lockgraph

go 1.26.0

require (
	github.com/aymanbagabas/go-udiff v0.2.0
	github.com/golangci/plugin-module-register v0.1.2
	github.com/google/pprof v0.0.0-20250403155104-27863c87afa6
	github.com/petermattis/goid v0.0.0-20261130150734-ea4830277a12
	github.com/prometheus/client_golang v1.21.1
	golang.org/x/sync v0.24.0
	golang.org/x/text v0.39.0
	golang.org/x/tools v0.52.0
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/klauspost/compress v1.17.11 // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/prometheus/client_model v0.6.1 // indirect
	github.com/prometheus/common v0.62.0 // indirect
	github.com/prometheus/procfs v0.15.1 // indirect
	golang.org/x/mod v0.42.0 // indirect
	golang.org/x/sys v0.49.0 // indirect
	google.golang.org/protobuf v1.36.1 // indirect
)
