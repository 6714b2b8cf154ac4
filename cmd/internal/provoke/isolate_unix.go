//go:build unix

package provoke

import (
	"os/exec"
	"syscall"
)

// isolate puts a run in a process group of its own, so that cancelling it ends all that it has started.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
