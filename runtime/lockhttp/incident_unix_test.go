//go:build unix

package lockhttp_test

import (
	"syscall"
	"testing"
)

func TestStoppedServerTurnsStaleAndRecovers(t *testing.T) {
	b, server := scrolledIntoADeadlock(t)
	if err := server.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	b.expectStale()
	if err := server.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	b.until(`document.title.startsWith("deadlocked") && $("header").className == "bad" && $("h1").textContent == "deadlocked"`)
}
