package gocmd

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// passOn runs the go command in this program's stead: with its streams, its
// signals and its exit status.
func passOn(cmd *exec.Cmd, env *cli.Env) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = env.Stdin, env.Stdout, env.Stderr
	signals := make(chan os.Signal, len(passedSignals))
	for _, s := range passedSignals {
		// What nohup has us ignore stays ignored, for the child to inherit.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)

	j := newJob(cmd)
	defer j.close()
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			j.signal(s)
		case err := <-done:
			return exitStatus(err)
		}
	}
}

// exitStatus turns the way that a child ended into our own status. Death by a
// signal is told as a shell tells it.
func exitStatus(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return cli.Status(128 + int(status.Signal()))
	}
	return cli.Status(exit.ExitCode())
}
