//go:build unix

package gocmd

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

var passedSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// A job is the go command and all that it starts.
//
// The go command relays no signal to a test or a program: it counts on their
// being signalled as a group. A terminal does that, and needs the job in its
// foreground group, ours. Without a terminal the job gets a group of its own,
// so that a signal reaches each member once, whether it was sent to us or to
// our group.
type job struct {
	cmd *exec.Cmd
	// leader heads that group, and kills it if lifeline closes unannounced:
	// that is how SIGKILL, which cannot be relayed, passes through.
	leader   *exec.Cmd
	lifeline io.WriteCloser
}

const leaderScript = `trap '' HUP INT QUIT TERM USR1 USR2; read done || kill -s KILL 0`

// newJob prepares cmd, which has not started. Where there is no shell to lead a
// group, the job stays in ours.
func newJob(cmd *exec.Cmd) *job {
	j := &job{cmd: cmd}
	if tty, err := os.Open("/dev/tty"); err == nil {
		tty.Close()
		return j
	}
	leader := exec.Command("/bin/sh", "-c", leaderScript)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if lifeline, err := leader.StdinPipe(); err == nil && leader.Start() == nil {
		j.leader, j.lifeline = leader, lifeline
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	}
	return j
}

// signal fails only if the job has just ended, which its waiter will see.
func (j *job) signal(s os.Signal) {
	if j.leader == nil {
		_ = j.cmd.Process.Signal(s)
		return
	}
	_ = syscall.Kill(-j.leader.Process.Pid, s.(syscall.Signal))
}

// close leaves alone whatever outlives the go command, as that command does.
func (j *job) close() {
	if j.leader != nil {
		_, _ = io.WriteString(j.lifeline, "\n")
		_ = j.leader.Wait()
	}
}
