//go:build unix

package provoke

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
)

func TestAnInterruptLeavesNoProcess(t *testing.T) {
	shop, pipe := inShop(t), filepath.Join(t.TempDir(), "pipe")
	self, err := os.Executable()
	if err != nil || exec.Command("mkfifo", pipe).Run() != nil {
		t.Fatal("cannot make a pipe, or find this binary: ", err)
	}
	var out strings.Builder
	cmd := exec.Command(self, "provoke", "-for=1h", "-run=Lingers", "./rare")
	cmd.Dir, cmd.Stdout, cmd.Stderr = shop.Dir, &out, &out
	cmd.Env = slices.Concat(os.Environ(), shop.Env, []string{clitest.Cache(), "RARE_PIPE=" + pipe})
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r := bufio.NewReader(f)
	if _, err := r.ReadString('\n'); err != nil || cmd.Process.Signal(os.Interrupt) != nil {
		t.Fatal("the test did not start: ", err)
	}
	_, _ = io.Copy(io.Discard, r) // It ends when the test and its child have.
	_ = cmd.Wait()
	want(t, clitest.Outcome{Stdout: out.String(), Status: cmd.ProcessState.ExitCode()}, 2, `the search was interrupted; 1 test did not get through a first run`)
}
