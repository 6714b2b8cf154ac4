package main

import (
	"github.com/lockgraph/lockgraph/cmd/internal/check"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/explain"
	"github.com/lockgraph/lockgraph/cmd/internal/gocmd"
	"github.com/lockgraph/lockgraph/cmd/internal/graphcmd"
	"github.com/lockgraph/lockgraph/cmd/internal/order"
	"github.com/lockgraph/lockgraph/cmd/internal/provoke"
	"github.com/lockgraph/lockgraph/cmd/internal/summary"
)

// commands are the subcommands, in the order that help lists them.
var commands = []*cli.Command{
	check.Command,
	order.Command,
	summary.Command,
	explain.Command,
	graphcmd.Command,
	gocmd.Test,
	provoke.Command,
	gocmd.Run,
	gocmd.Build,
}
