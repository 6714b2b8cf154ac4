module github.com/lockgraph/lockgraph/testdata/install

go 1.26.0

require golang.org/x/mod v0.42.0
