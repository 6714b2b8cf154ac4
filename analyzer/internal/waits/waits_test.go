package waits_test

import (
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
)

func TestAWaitStallsOnlyIfItsPeersNeedTheLock(t *testing.T) {
	t.Parallel()
	const head = "var mu sync.Mutex\nvar wg sync.WaitGroup\nvar ch, other = make(chan int), make(chan int)\nfunc touch() { mu.Lock(); mu.Unlock() }\n"
	const group, receive = "wg.Wait()", "<-ch"
	for _, c := range []struct {
		wait, peers string
		stalls      bool
	}{
		{group, "func A() { defer wg.Done(); touch() }", true},
		{group, "func A() { wg.Done(); touch() }", false},
		{group, "func A() { touch(); wg.Done() }\nfunc B() { wg.Done() }", true},
		{receive, "func A() { touch(); ch <- 1 }", true},
		{receive, "func A() { touch(); ch <- 1 }\nfunc B() { close(ch) }", false},
		{receive, "func send(c chan int) { c <- 1 }\nfunc A() { touch(); send(ch) }", true},
		{"select { case <-ch: case <-other: }", "func A() { touch(); ch <- 1 }\nfunc B() { other <- 1 }", false},
		{"select { case <-ch: case <-other: }", "func A() { touch(); ch <- 1; other <- 1 }", true},
		{"ch <- 1", "func poll(c chan int) { select { case <-c: default: } }\nfunc A() { touch(); <-ch; poll(ch) }", true},
		{"ch <- 1", "func poll(c chan int) { select { case <-c: default: } }\nfunc A() { touch(); <-ch }\nfunc B() { for { poll(ch) } }", false},
		{"select { case <-ch: default: }", "func A() { touch(); ch <- 1 }", false},
	} {
		r := buildtest.Source(t, head+"func W() { mu.Lock(); defer mu.Unlock(); "+c.wait+" }\n"+c.peers)
		if stalls := r.Own().Observed.Get().Stalls; len(stalls) > 0 != c.stalls {
			t.Errorf("%s with\n%s\nhas %d stalls", c.wait, c.peers, len(stalls))
		}
	}
}

func TestACondReleasesAMutexThatIsEmbeddedBesideIt(t *testing.T) {
	t.Parallel()
	r := buildtest.Source(t, `
type T struct{ mu struct { sync.Mutex; cond *sync.Cond } }
func (t *T) Init()  { t.mu.cond = sync.NewCond(&t.mu) }
func (t *T) Wait()  { t.mu.Lock(); t.mu.cond.Wait(); t.mu.Unlock() }
func (t *T) Wake()  { t.mu.Lock(); t.mu.cond.Signal(); t.mu.Unlock() }`)
	if found := buildtest.Faults(r); len(found) > 0 {
		t.Errorf("got %q", buildtest.Places(found))
	}
}

func TestASendThatIsSeldomMadeOnlyPossiblyFillsItsBuffer(t *testing.T) {
	t.Parallel()
	const head = "var mu sync.Mutex\nvar queue = make(chan int, 8)\nfunc Serve() { for range queue { mu.Lock(); mu.Unlock() } }\n"
	for send, want := range map[string]string{"queue <- n": "p.go:7 blocked", "if n%7 == 0 { queue <- n }": "p.go:7 blocked?"} {
		r := buildtest.Source(t, head+"func Put(n int) { mu.Lock(); defer mu.Unlock(); "+send+" }")
		if got := buildtest.Places(buildtest.Faults(r)); !slices.Equal(got, []string{want}) {
			t.Errorf("%s has %q, want %q", send, got, want)
		}
	}
}

func TestATestFileHasOnlyTheRingsThatPassThroughALock(t *testing.T) {
	t.Parallel()
	const source = `package p
import "sync"
func Swap() { a, b := make(chan int), make(chan int); go func() { b <- 1; <-a }(); a <- 1; <-b }
func Hold() { var own sync.Mutex; c := make(chan int); go func() { own.Lock(); own.Unlock(); c <- 1 }(); own.Lock(); <-c; own.Unlock() }`
	for file, want := range map[string][]string{"q.go": {"q.go:3 stuck", "q.go:4 blocked"}, "q_test.go": {"q_test.go:4 blocked"}} {
		got := buildtest.Places(buildtest.Faults(buildtest.Build(t, map[string]string{"p.go": "package p", file: source})...))
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
