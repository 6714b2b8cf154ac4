// Calls into libraries. Each OK function is correct, and each BUG function can hang.
package known

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"sort"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

type T struct {
	mu sync.Mutex
	n  int
}

func (t *T) String() string   { t.mu.Lock(); defer t.mu.Unlock(); return "t" }
func (t *T) GoString() string { t.mu.Lock(); defer t.mu.Unlock(); return "t" }
func (t *T) get() int         { t.mu.Lock(); defer t.mu.Unlock(); return t.n }

func BUGControl(t *T)  { t.mu.Lock(); defer t.mu.Unlock(); _ = fmt.Sprintf("%v", t) }
func BUGIndexed(t *T)  { t.mu.Lock(); defer t.mu.Unlock(); _ = fmt.Sprintf("%[1]v", t) }
func BUGGoString(t *T) { t.mu.Lock(); defer t.mu.Unlock(); _ = fmt.Sprintf("%#v", t) }
func BUGSlice(t *T)    { t.mu.Lock(); defer t.mu.Unlock(); _ = fmt.Sprintf("%v", []*T{t}) }

type F struct{ mu sync.Mutex }

func (f *F) Format(fmt.State, rune) { f.mu.Lock(); defer f.mu.Unlock() }
func BUGFormatD(f *F)               { f.mu.Lock(); defer f.mu.Unlock(); _ = fmt.Sprintf("%d", f) }

type Outer struct{ Stats T }

func OKValueField(o *Outer) {
	o.Stats.mu.Lock()
	defer o.Stats.mu.Unlock()
	_ = fmt.Sprintf("%v", o)
}

func OKSlogJSON(t *T) {
	l := slog.New(slog.NewJSONHandler(io.Discard, nil))
	t.mu.Lock()
	defer t.mu.Unlock()
	l.Info("x", "t", t)
}

type JS struct{ mu sync.Mutex }

func (j *JS) MarshalJSON() ([]byte, error) { j.mu.Lock(); defer j.mu.Unlock(); return []byte("1"), nil }
func (j *JS) String() string               { return "js" }
func BUGSlogJSON(j *JS) {
	l := slog.New(slog.NewJSONHandler(io.Discard, nil))
	j.mu.Lock()
	defer j.mu.Unlock()
	l.Info("x", "j", j)
}

func OKOnceFunc(t *T) int {
	t.mu.Lock()
	unlock := sync.OnceFunc(t.mu.Unlock)
	defer unlock()
	n := t.n
	unlock()
	return n
}

func OKOnceFunc2(t *T, quick bool) int {
	t.mu.Lock()
	unlock := sync.OnceFunc(func() { t.mu.Unlock() })
	defer unlock()
	if quick {
		return 0
	}
	unlock()
	return t.get()
}

func OKOnceDo(t *T, quick bool) int {
	var once sync.Once
	t.mu.Lock()
	defer once.Do(t.mu.Unlock)
	if quick {
		return 0
	}
	once.Do(t.mu.Unlock)
	return t.get()
}

func OKOnceDo2(t *T, quick bool) int {
	var once sync.Once
	t.mu.Lock()
	if quick {
		t.mu.Unlock()
		return 0
	}
	once.Do(func() { t.mu.Unlock() })
	return t.n
}

func OKOnceValue(t *T) int {
	get := sync.OnceValue(t.get)
	get()
	t.mu.Lock()
	defer t.mu.Unlock()
	return get()
}

var cfg func() int

func BUGOnceValue() { cfg = sync.OnceValue(func() int { return cfg() }) }

func (t *T) all(yield func(int) bool) { t.mu.Lock(); defer t.mu.Unlock(); yield(1) }
func BUGRange(t *T) {
	for range t.all {
		t.get()
	}
}

type Tokens interface{ Skip() }

func BUGSkip(t *T, in Tokens) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	in.Skip()
	return t.get()
}
func BUGSkipLeak(t *T, in Tokens, bad bool) {
	t.mu.Lock()
	if bad {
		in.Skip()
		return
	}
	t.mu.Unlock()
}

func BUGLimit(t *T) {
	var g errgroup.Group
	g.SetLimit(1)
	t.mu.Lock()
	for range 3 {
		g.Go(func() error { t.get(); return nil })
	}
	t.mu.Unlock()
	g.Wait()
}

type S struct {
	mu  sync.Mutex
	sem *semaphore.Weighted
}

func (s *S) done() { s.mu.Lock(); defer s.mu.Unlock(); s.sem.Release(1) }
func OKSemTimeout(s *S) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	go s.done()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sem.Acquire(ctx, 1)
}

func BUGFlight(t *T) {
	var g singleflight.Group
	t.mu.Lock()
	defer t.mu.Unlock()
	g.Do("k", func() (any, error) { return t.get(), nil })
}

func BUGPoolNew(t *T) {
	p := sync.Pool{New: func() any { return t.get() }}
	t.mu.Lock()
	defer t.mu.Unlock()
	p.Get()
}

type W struct{ mu sync.Mutex }

func (w *W) Write(p []byte) (int, error) { w.mu.Lock(); defer w.mu.Unlock(); return len(p), nil }
func BUGLogWriter(w *W) {
	l := log.New(w, "", 0)
	w.mu.Lock()
	defer w.mu.Unlock()
	l.Print("x")
}

func (t *T) Len() int           { return t.get() }
func (t *T) Less(i, j int) bool { return false }
func (t *T) Swap(i, j int)      {}
func BUGSort(t *T)              { t.mu.Lock(); defer t.mu.Unlock(); sort.Sort(t) }

func OKAfterFunc(ctx context.Context, t *T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	context.AfterFunc(ctx, func() { t.get() })
}

func OKLogFatal(t *T, err error) {
	t.mu.Lock()
	if err != nil {
		t.mu.Unlock()
		log.Fatal(err)
	}
	t.mu.Unlock()
}

func BUGLogPanic(t *T, err error) { // recovered by net/http, say
	t.mu.Lock()
	defer t.mu.Unlock()
	log.Panicf("%v", t)
}

type C struct {
	mu sync.RWMutex
	c  sync.Cond
	ok bool
}

func NewC() *C    { c := new(C); c.c.L = c.mu.RLocker(); return c }
func (c *C) Set() { c.mu.Lock(); c.ok = true; c.c.Broadcast(); c.mu.Unlock() }
func OKCondReader(c *C) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for !c.ok {
		c.c.Wait()
	}
}

// Cond.Wait takes L again, while inner is held.
type P struct {
	l, inner sync.Mutex
	c        sync.Cond
}

func NewP() *P { p := new(P); p.c.L = &p.l; return p }
func (p *P) BUGWait() {
	p.l.Lock()
	p.inner.Lock()
	p.c.Wait()
	p.inner.Unlock()
	p.l.Unlock()
}
func (p *P) Other() { p.l.Lock(); p.inner.Lock(); p.inner.Unlock(); p.l.Unlock() }
func (p *P) Wake()  { p.c.Signal() }

func OKNumber(t *T) { t.mu.Lock(); defer t.mu.Unlock(); _ = fmt.Sprintf("%d %[1]T %[1]p", t) }
func BUGStar(t *T)  { t.mu.Lock(); defer t.mu.Unlock(); _ = fmt.Sprintf("%% %*v", 8, t) }

func (j *JS) UnmarshalJSON([]byte) error { j.mu.Lock(); defer j.mu.Unlock(); return nil }
func BUGUnmarshal(j *JS)                 { j.mu.Lock(); defer j.mu.Unlock(); json.Unmarshal(nil, j) }

func (w *W) Read(p []byte) (int, error) { return w.Write(p) }
func BUGScanner(w *W) {
	b := bufio.NewScanner(w)
	w.mu.Lock()
	defer w.mu.Unlock()
	b.Scan()
}

func OKNoLimit(t *T) {
	var g errgroup.Group
	t.mu.Lock()
	for range 3 {
		g.Go(func() error { t.get(); return nil })
	}
	t.mu.Unlock()
	g.Wait()
}

func BUGSemForEver() {
	s := &S{sem: semaphore.NewWeighted(1)}
	s.sem.Acquire(context.Background(), 1)
	go s.done()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sem.Acquire(context.Background(), 1)
}

func OKOnceDone(t *T, once *sync.Once) {
	once.Do(func() {})
	t.mu.Lock()
	defer t.mu.Unlock()
	once.Do(func() { t.get() })
}
