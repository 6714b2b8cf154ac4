package depot

import (
	"io"
	"os"
	"sync"
	"testing"
	"time"
)

// kept hides what it holds from the collector's proof.
var kept any

// keepBusy keeps the process from falling asleep.
func keepBusy() {
	go func() {
		for range time.Tick(time.Hour) {
		}
	}()
}

func stoppedBelt() *Belt {
	b := NewBelt()
	b.Stop()
	return b
}

func TestLoadAfterStop(t *testing.T) {
	keepBusy()
	stoppedBelt().Load("a")
}

func TestAllAsleep(t *testing.T) {
	b := stoppedBelt()
	kept = b
	b.Load("a")
}

func TestReachable(t *testing.T) {
	keepBusy()
	b := stoppedBelt()
	kept = b
	b.Load("a")
}

func TestOwnTimer(t *testing.T) {
	b, loaded := stoppedBelt(), make(chan struct{})
	kept = b
	go func() { b.Load("a"); close(loaded) }()
	select { // gives up
	case <-loaded:
	case <-time.After(time.Second):
		t.Fatal("too slow")
	}
}

func TestWrongAnswer(t *testing.T) {
	answer := make(chan int)
	go func() { time.Sleep(300 * time.Millisecond); answer <- 1 }()
	select {
	case n := <-answer:
		t.Errorf("got %d", n)
	case <-time.After(time.Hour):
	}
}

func TestPipe(t *testing.T) {
	r, w, _ := os.Pipe()
	kept = w
	var readers sync.WaitGroup
	readers.Go(func() {
		io.ReadAll(r) // reads
	})
	readers.Wait()
}

func TestShutTwice(t *testing.T) {
	keepBusy()
	g := &Gate{shut: true}
	kept = g
	g.Shut()
	g.Shut()
}

func TestLeak(t *testing.T) {
	go stoppedBelt().Load("a")
}

func TestCleanIdleBelt(t *testing.T) { kept = NewBelt() }

func TestCleanLongTrip(t *testing.T) {
	var v Van
	v.Send(time.Second)
	v.Send(0)
}

func TestCleanLongWait(t *testing.T) {
	done := make(chan struct{})
	time.AfterFunc(time.Second, func() { close(done) })
	<-done
}

func TestCleanNotSharedYet(t *testing.T) { NewShift().Work() }

func TestCleanJoined(t *testing.T) {
	r := NewRoute()
	go r.Drive()
	r.File()
}

func TestCleanIgnored(t *testing.T) {
	r := NewRoute()
	r.Drive()
	r.Audit()
}

func TestJoinedByTheTest(t *testing.T) {
	r := NewRoute()
	go r.Drive()
	<-r.over
	r.Peek()
}
