//go:build unix

package gocmd

import (
	"io"
	"os"
	"syscall"
	"testing"
)

func TestSignalsReachTheProgram(t *testing.T) {
	t.Parallel()
	for sent, want := range map[os.Signal]string{
		os.Interrupt:    "stopped by interrupt\n",
		syscall.SIGTERM: "stopped by terminated\n",
		os.Kill:         "",
	} {
		cmd := inShop(t).with("TMPDIR="+t.TempDir()).lockgraphCommand("run", "./cmd/till", "serve")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Leave any terminal behind.
		output := serve(t, cmd)
		if err := cmd.Process.Signal(sent); err != nil {
			t.Fatal(err)
		}
		// The output ends only when the program has.
		if got, err := io.ReadAll(output); err != nil || string(got) != want {
			t.Errorf("after %v the program said %q, %v; want %q", sent, got, err, want)
		}
	}
}
