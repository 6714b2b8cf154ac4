package build_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A shape is one way in which a package can be large. Each has exactly one
// fault, which the analysis can only find by getting through the rest.
type shape struct {
	name  string
	usual int
	write func(b *strings.Builder, n int)
}

var shapes = []shape{
	{"functions", 1000, manyFunctions},
	{"depth", 300, deepCalls},
	{"branches", 200, manyBranches},
	{"locks", 300, manyLocks},
	{"recursion", 100, mutualCalls},
	{"waits", 100, manyServers},
	{"senders", 200, manySenders},
}

func (s shape) source(n int) string {
	var b strings.Builder
	b.WriteString(`package p
import "sync"
type T struct { mu, inner sync.Mutex; n int }
func (t *T) Get() int { t.mu.Lock(); defer t.mu.Unlock(); return t.n }
func (t *T) touch() { t.inner.Lock(); t.n++; t.inner.Unlock() }
`)
	s.write(&b, n)
	return b.String()
}

func manyFunctions(b *strings.Builder, n int) {
	for i := range n {
		fmt.Fprintf(b, "func (t *T) F%d() { t.mu.Lock(); defer t.mu.Unlock(); t.touch() }\n", i)
	}
	b.WriteString("func (t *T) Fault() { t.mu.Lock(); defer t.mu.Unlock(); t.Get() }\n")
}

func deepCalls(b *strings.Builder, n int) {
	for i := range n {
		fmt.Fprintf(b, "func (t *T) F%d() { t.touch(); t.F%d(); t.F%d() }\n", i, i+1, i+1)
	}
	fmt.Fprintf(b, "func (t *T) F%d() { t.Get() }\n", n)
	b.WriteString("func (t *T) Fault() { t.mu.Lock(); defer t.mu.Unlock(); t.F0() }\n")
}

func manyBranches(b *strings.Builder, n int) {
	b.WriteString("func (t *T) Fault(bits []bool) {\nt.mu.Lock()\ndefer t.mu.Unlock()\n")
	for i := range n {
		fmt.Fprintf(b, "b%d := bits[%[1]d]\nif b%[1]d { t.inner.Lock() }\nt.n++\nif b%[1]d { t.inner.Unlock() }\n", i)
	}
	b.WriteString("t.Get()\n}\n")
}

func manyLocks(b *strings.Builder, n int) {
	for i := range n {
		fmt.Fprintf(b, "var mu%d sync.Mutex\n", i)
		fmt.Fprintf(b, "func F%d() { mu%[1]d.Lock(); defer mu%[1]d.Unlock(); F%d() }\n", i, i+1)
	}
	fmt.Fprintf(b, "func F%d() {}\n", n)
	b.WriteString("func Fault() { mu1.Lock(); defer mu1.Unlock(); mu0.Lock(); defer mu0.Unlock() }\n")
}

func mutualCalls(b *strings.Builder, n int) {
	for i := range n {
		fmt.Fprintf(b, "func (t *T) F%d() { t.touch(); if t.n > 0 { t.F%d(); t.F%d() } }\n", i, (i+1)%n, (i*7+3)%n)
	}
	b.WriteString("func (t *T) Fault() { t.inner.Lock(); defer t.inner.Unlock(); t.F0() }\n")
}

// manyServers writes n types, each with a loop that serves requests until it is stopped.
func manyServers(b *strings.Builder, n int) {
	for i := range n {
		b.WriteString(strings.ReplaceAll(`type S# struct { T; jobs chan int; quit chan bool; wg sync.WaitGroup }
func New#() *S# { s := &S#{jobs: make(chan int), quit: make(chan bool)}; s.wg.Add(1); go s.loop(); return s }
func (s *S#) loop() { defer s.wg.Done(); for { select { case <-s.jobs: s.touch(); case <-s.quit: return } } }
func (s *S#) Put()  { s.mu.Lock(); defer s.mu.Unlock(); select { case s.jobs <- 1: case <-s.quit: } }
func (s *S#) Stop() { close(s.quit); s.wg.Wait() }
`, "#", strconv.Itoa(i)))
	}
	b.WriteString("func (s *S0) Fault() { s.inner.Lock(); defer s.inner.Unlock(); s.wg.Wait() }\n")
}

// manySenders writes n goroutines that share one channel and one group.
func manySenders(b *strings.Builder, n int) {
	b.WriteString("var jobs, wg = make(chan int), new(sync.WaitGroup)\nfunc (t *T) Serve() { for range jobs { t.touch() } }\n")
	for i := range n {
		fmt.Fprintf(b, "func (t *T) F%d() { wg.Add(1); go func() { defer wg.Done(); jobs <- %[1]d }() }\n", i)
	}
	b.WriteString("func Join() { wg.Wait() }\nfunc (t *T) Fault() { t.inner.Lock(); defer t.inner.Unlock(); jobs <- 0 }\n")
}

// randomOrders writes n functions that take n/10 locks in random orders. Each calls
// three others: later ones, or with recursive any.
func randomOrders(recursive bool) func(*strings.Builder, int) {
	return func(b *strings.Builder, n int) {
		random := rand.New(rand.NewPCG(1, 0))
		for i := range n / 10 {
			fmt.Fprintf(b, "var m%d sync.Mutex\n", i)
		}
		for i := range n {
			fmt.Fprintf(b, "func f%d(t *T) {\nif t.n > %[1]d { return }\n", i)
			if i%5 == 0 {
				fmt.Fprintf(b, "m%d.Lock()\ndefer m%[1]d.Unlock()\n", random.IntN(n/10))
			}
			for range 3 {
				if recursive {
					fmt.Fprintf(b, "f%d(t)\n", random.IntN(n))
				} else if i+1 < n {
					fmt.Fprintf(b, "f%d(t)\n", i+1+random.IntN(n-i-1))
				}
			}
			b.WriteString("}\n")
		}
	}
}

// manyHeld writes one function that holds n locks at once.
func manyHeld(b *strings.Builder, n int) {
	for i := range n {
		fmt.Fprintf(b, "var m%d sync.Mutex\n", i)
	}
	b.WriteString("func f() {\n")
	for i := range n {
		fmt.Fprintf(b, "m%d.Lock()\ndefer m%[1]d.Unlock()\n", i)
	}
	b.WriteString("}\n")
}
