package rare

import (
	"os"
	"os/exec"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// soonAfter runs first at once, and second when that is all but certain to have ended.
func soonAfter(first, second func()) {
	var wg sync.WaitGroup
	wg.Go(func() {
		time.Sleep(40 * time.Millisecond)
		second()
	})
	first()
	wg.Wait()
}

func TestPass(t *testing.T) {
	h := NewHatch()
	soonAfter(func() { h.Pass(1) }, h.Shut)
}

func TestWeigh(t *testing.T) {
	s := new(Scales)
	soonAfter(s.Weigh, s.Zero)
}

func TestWatchdog(t *testing.T) {
	h, passed := NewHatch(), make(chan struct{})
	defer h.isShut() // So the collector can prove nothing while the test waits.
	time.AfterFunc(40*time.Millisecond, h.Shut)
	go func() {
		h.Pass(1)
		close(passed)
	}()
	select {
	case <-passed:
		<-h.gone
	case <-time.After(2 * time.Second):
		t.Fatal("too slow")
	}
}

func TestCleanPass(t *testing.T) {
	h := NewHatch()
	soonAfter(func() { h.PassSafely(1) }, h.Shut)
}

// Only the test keeps these orders apart, and no schedule can undo that.
func TestCleanWeighInTurn(t *testing.T) {
	s := new(Scales)
	var wg sync.WaitGroup
	wg.Go(s.Weigh)
	wg.Wait()
	s.Zero()
}

func TestCleanHandOff(t *testing.T) {
	var trolley sync.Mutex
	back := make(chan int, 2)
	Lend(&trolley, back)
	Lend(&trolley, back)
}

// A delay makes this fail, and leaves its sender without a receiver. Neither is a hang.
func TestCleanImpatient(t *testing.T) {
	answer := make(chan int)
	go func() {
		time.Sleep(200 * time.Millisecond)
		answer <- 1
	}()
	select {
	case <-answer:
	case <-time.After(350 * time.Millisecond):
		t.Fatal("no answer")
	}
}

// No delay moves a bubble's clock.
func TestCleanBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, began := NewHatch(), time.Now()
		soonAfter(func() { h.Pass(1) }, h.Shut)
		if took := time.Since(began); took != 40*time.Millisecond {
			t.Errorf("it took %v", took)
		}
	})
}

func TestCleanSequential(t *testing.T) { new(Scales).Weigh() }

func TestBroken(t *testing.T) { t.Fatal("always") }

// TestLingers leaves a process behind, which holds a pipe open for as long as it lives.
func TestLingers(t *testing.T) {
	pipe, err := os.OpenFile(os.Getenv("RARE_PIPE"), os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	child := exec.Command("sleep", "1000")
	child.Stdout = pipe
	child.Start()
	pipe.WriteString("started\n")
	child.Wait()
}
