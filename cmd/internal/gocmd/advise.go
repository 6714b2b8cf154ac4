package gocmd

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/advice"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// consultFlag is how a test binary starts this command, with a directory and build tags after it.
const consultFlag = "-lockgraph.consult"

// offerAdvice tells the test binaries how to ask about their source. A variable does
// that, since a path in the binary would keep its results from being cached.
func (in *invocation) offerAdvice() error {
	if in.verb != test {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	tags := strings.Fields(in.line.value("tags"))
	for _, mode := range []string{"race", "msan", "asan"} {
		if in.line.isOn(mode) {
			tags = append(tags, mode)
		}
	}
	line, err := json.Marshal([]string{self, string(test), consultFlag, in.env.Dir, strings.Join(tags, ",")})
	in.setenv(overlay.ConsultVariable, string(line))
	return err
}

func advise(ctx context.Context, env *cli.Env, dir, tags string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	user := *env
	user.Dir = dir
	return overlay.Serve(env.Stdin, env.Stdout, func(q overlay.Question) overlay.Answer {
		program, err := (&load.Options{Tags: tags, Tests: true}).Load(ctx, &user, []string{q.Dir})
		return advice.Answer(q, program, err)
	})
}
