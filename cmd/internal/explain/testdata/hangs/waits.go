package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// A link's reader says when it has gone.
type link struct {
	quit, gone chan struct{}
	asks       chan int
}

func dial(read bool) *link {
	l := &link{quit: make(chan struct{}), gone: make(chan struct{}), asks: make(chan int)}
	if read {
		go l.read()
	}
	return l
}

func (l *link) read() {
	defer close(l.gone) // unstarted
	for {
		select {
		case n := <-l.asks: // returned
			if n < 0 {
				return // returned
			}
		case <-l.quit:
			return
		}
	}
}

func (l *link) hangUp() {
	close(l.quit)
	<-l.gone // unstarted
}

func (l *link) ask(n int) { l.asks <- n } // returned

// accept stands for a server, which could start any number of readers for other links.
func accept() {
	for {
		work()
		dial(true)
	}
}

// A tap's reader is busy, not parked, so only an address tells whose it is.
type tap struct{ dry chan struct{} }

func newTap() *tap { return &tap{make(chan struct{})} }

//go:noinline
func (t *tap) run() {
	work()
	close(t.dry) // address
}

//go:noinline
func (t *tap) drain() *tap {
	<-t.dry // address
	return t
}

func taste(fail bool, wg *sync.WaitGroup) {
	if fail {
		return // skipped
	}
	wg.Done() // skipped
}

func tasting() {
	var wg sync.WaitGroup
	wg.Add(1)
	go taste(true, &wg)
	wg.Wait() // skipped
}

// gather needs every worker, and one of them needs it.
func gather() {
	var wg sync.WaitGroup
	results := make(chan int)
	wg.Go(work)
	wg.Go(func() { results <- 1 }) // anyworker
	wg.Wait()                      // anyworker
	<-results                      // anyworker
}

func exchange(ctx context.Context, out chan<- int, in <-chan int) {
	select { // sendfirst
	case out <- 1:
	case <-ctx.Done():
	}
	<-in // sendfirst
}

type hopper struct{ feed chan int }

func (h *hopper) empty() { h.feed = nil } // nil
func (h *hopper) take()  { <-h.feed }     // nil

func drainTwice() {
	limit := time.NewTimer(0)
	<-limit.C
	if !limit.Stop() { // spent
		<-limit.C // spent
	}
}

func nestGroup() {
	var g errgroup.Group
	g.SetLimit(1)
	g.Go(func() error {
		g.Go(func() error { return nil }) // errgroup
		return nil
	})
	g.Wait()
}

func twice(s *semaphore.Weighted) {
	s.Acquire(context.Background(), 1) // semaphore
	defer s.Release(1)
	s.Acquire(context.Background(), 1) // semaphore
	s.Release(1)
}

type turnstile chan struct{}

func (t turnstile) enter() { t <- struct{}{} }
func (t turnstile) leave() { <-t }

func (t turnstile) visit(inside func()) {
	t.enter() // turnstile crowd
	defer t.leave()
	inside() // turnstile crowd
}

// oneRow is a database whose every query yields a row for ever.
type oneRow struct{ driver.Stmt }

func (oneRow) Connect(context.Context) (driver.Conn, error) { return oneRow{}, nil }
func (oneRow) Driver() driver.Driver                        { return nil }
func (oneRow) Prepare(string) (driver.Stmt, error)          { return oneRow{}, nil }
func (oneRow) Begin() (driver.Tx, error)                    { return nil, io.EOF }
func (oneRow) Close() error                                 { return nil }
func (oneRow) NumInput() int                                { return -1 }
func (oneRow) Query([]driver.Value) (driver.Rows, error)    { return oneRow{}, nil }
func (oneRow) Columns() []string                            { return nil }
func (oneRow) Next([]driver.Value) error                    { return nil }

func openOne() *sql.DB {
	db := sql.OpenDB(oneRow{})
	db.SetMaxOpenConns(1)
	return db
}

func queryInRows(db *sql.DB) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	rows, _ := db.QueryContext(ctx, "outer") // sql
	defer rows.Close()
	for rows.Next() {
		db.ExecContext(ctx, "inner") // sql
	}
}

func forgetRows(db *sql.DB) {
	db.Query("kept") // sqlleak
}

func writeFirst() {
	r, w := io.Pipe()
	w.Write([]byte("x")) // pipe
	r.Read(nil)
}

type bell struct {
	mu   sync.Mutex
	rung *sync.Cond
}

func (b *bell) ring() { b.rung.Broadcast() } // missed

func (b *bell) hear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rung.Wait() // missed
}

func listen(mu *sync.Mutex) {
	r, w, _ := os.Pipe()
	defer w.Close()
	mu.Lock() // outside
	defer mu.Unlock()
	r.Read(make([]byte, 1)) // outside
}

func exchangeUntil(ctx context.Context, out chan<- int) {
	select {
	case out <- 1:
	case <-ctx.Done():
	}
}

// A shift is a group in a type of its own, so that all shifts share one field.
type shift struct{ hands sync.WaitGroup }

func (s *shift) hire(job func()) {
	s.hands.Add(1)
	go func() {
		defer s.hands.Done()
		job()
	}()
}

func shifts() {
	day, night, jobs := new(shift), new(shift), make(chan int)
	night.hire(func() {
		for range jobs {
		}
	})
	day.hire(work)
	day.hands.Wait()
}

func count(out chan<- int) {
	for i := 0; ; i++ {
		out <- i
	}
}

func init() {
	scenes["unstarted"] = func() { start(accept, func() { dial(true) }, dial(false).hangUp) }
	scenes["returned"] = func() { l := dial(true); start(accept, func() { l.ask(-1); l.ask(1) }) }
	scenes["address"] = func() { other, own := newTap(), newTap(); start(other.run, func() { own.drain() }) }
	scenes["skipped"] = func() { start(tasting) }
	scenes["anyworker"] = func() { start(gather) }
	scenes["sendfirst"] = func() {
		a, b := make(chan int), make(chan int)
		start(func() { exchange(context.Background(), a, b) }, func() {
			b <- 1
			<-a
		})
	}
	scenes["nil"] = func() { h := &hopper{make(chan int)}; h.empty(); start(h.take) }
	scenes["spent"] = func() { start(func() { drainTwice() }); time.Sleep(20 * time.Millisecond); settle() }
	scenes["errgroup"] = func() { start(nestGroup) }
	scenes["semaphore"] = func() { start(func() { twice(semaphore.NewWeighted(1)) }) }
	scenes["turnstile"] = func() {
		t := make(turnstile, 1)
		start(func() { t.visit(func() { t.visit(work) }) }, func() { work(); t.visit(work) })
	}
	scenes["sql"] = func() { start(func() { queryInRows(openOne()) }) }
	scenes["sqlleak"] = func() { db := openOne(); forgetRows(db); start(func() { db.Exec("next") }) } // sqlleak
	scenes["pipe"] = func() { start(writeFirst) }
	scenes["missed"] = func() { b := new(bell); b.rung = sync.NewCond(&b.mu); b.ring(); start(b.hear) }

	// In these, nothing is wrong.
	scenes["crowd"] = func() { t := make(turnstile, 1); start(func() { t.visit(work) }, func() { t.visit(work) }) }
	scenes["outside"] = func() { mu := new(sync.Mutex); start(func() { listen(mu) }, func() { mu.Lock() }) }
	scenes["shifts"] = func() { mu := new(sync.Mutex); start(func() { mu.Lock(); shifts() }, func() { mu.Lock() }) }
	scenes["owntap"] = func() { t := newTap(); start(t.run, func() { t.drain() }) }
	scenes["parked"] = func() {
		l := dial(true)
		start(func() { <-l.gone }, func() { count(make(chan int)) }, func() { select {} }, func() { <-context.Background().Done() })
	}
	scenes["later"] = func() {
		late, soon := make(chan int), make(chan int)
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		var boxed any = func() { <-soon; cancel() }
		time.AfterFunc(time.Hour, func() { <-late })
		start(func() { late <- 1 }, func() { soon <- 1 }, func() { work(); boxed.(func())() }, func() { exchangeUntil(ctx, make(chan int)) })
	}
}
