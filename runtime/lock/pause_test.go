//go:build unix

package lock_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

func init() {
	programs["paused"] = func() {
		m := mutex("m")
		m.Lock()
		done := start(func() { nest(m) })
		for len(lock.Snapshot().Stalls(0)) == 0 {
			time.Sleep(time.Millisecond)
		}
		if err := exec.Command("sh", "-c", fmt.Sprintf("kill -STOP %d; sleep 3; kill -CONT %[1]d", os.Getpid())).Run(); err != nil {
			panic(err)
		}
		time.Sleep(5 * grace)
		fmt.Println("stalls:", len(lock.Snapshot().Verdict().Stalls))
		m.Unlock()
		<-done
	}
}

func TestPauseIsNoWait(t *testing.T) {
	needTracking(t)
	t.Parallel()
	if out, status := run(t, "paused", "LOCKGRAPH=stall=2500ms"); out != "stalls: 0\n" || status != 0 {
		t.Errorf("status %d, output:\n%s", status, out)
	}
}
