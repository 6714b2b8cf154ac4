package main

import (
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// commands are the subcommands, in the order that help lists them.
var commands = []*cli.Command{}
