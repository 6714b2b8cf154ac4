package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

func TestEachKindOfFaultIsLikelyAndCorrectCodeIsNot(t *testing.T) {
	t.Parallel()
	files := buildtest.Archive(t, "testdata/kinds.txtar")
	marks, programs := map[string][]string{}, map[string][]*record.Record{}
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			if folder, _, _ := strings.Cut(name, "/"); strings.Contains(line, "// fault:") {
				marks[folder] = append(marks[folder], fmt.Sprintf("%s:%d", name, i+1))
			}
		}
	}
	for _, r := range buildtest.Build(t, files) {
		folder := strings.Split(r.Path, "/")[1]
		programs[folder] = append(programs[folder], r)
	}
	for folder, roots := range programs {
		found := slices.DeleteFunc(buildtest.Places(buildtest.Faults(roots...)), func(place string) bool { return strings.HasSuffix(place, "?") })
		kind, _, _ := strings.Cut(folder, "-")
		marked := func(mark string) bool { return found[0] == mark+" "+kind }
		switch {
		case kind == "clean" && len(found) == 0:
		case len(found) == 1 && slices.ContainsFunc(marks[folder], marked):
		case folder == "relock-long-way-back" && slices.Equal(found, []string{folder + "/station.go:20 relock"}): // the first step in the package that closes the chain
		default:
			t.Errorf("%s: the likely findings are %q; the marked lines are %q", folder, found, marks[folder])
		}
	}
}

func TestARingOfAnyLengthIsOneFinding(t *testing.T) {
	t.Parallel()
	const locks = 200
	var source strings.Builder
	for i := range locks {
		fmt.Fprintf(&source, "var m%d sync.Mutex\nfunc F%[1]d() { m%[1]d.Lock(); m%d.Lock(); m%[2]d.Unlock(); m%[1]d.Unlock() }\n", i, (i+1)%locks)
	}
	found := buildtest.Faults(buildtest.Source(t, source.String()))
	if len(found) != 1 || len(found[0].Locks) != locks || len(found[0].Message) > 200 {
		t.Errorf("want one short finding about every lock; got %q", buildtest.Places(found))
	}
}

func TestAQueuedWriterClosesALongRing(t *testing.T) {
	t.Parallel()
	const ring = `
var a sync.RWMutex
var b, c sync.Mutex
func First()  { a.RLock(); b.Lock(); b.Unlock(); a.RUnlock() }
func Second() { b.Lock(); c.Lock(); c.Unlock(); b.Unlock() }
func Third()  { c.Lock(); a.RLock(); a.RUnlock(); c.Unlock() }
`
	if found := buildtest.Faults(buildtest.Source(t, ring)); len(found) > 0 {
		t.Errorf("with no writer: %q", buildtest.Places(found))
	}
	found := buildtest.Faults(buildtest.Source(t, ring+"func Write() { a.Lock(); a.Unlock() }"))
	if len(found) != 1 || found[0].Certainty != check.Likely {
		t.Errorf("with a writer: %q", buildtest.Places(found))
	}
}

func TestCallersOfOneConditionalTakeShareARelock(t *testing.T) {
	t.Parallel()
	for take, want := range map[string]int{"if Broken { mu.Lock(); mu.Unlock() }": 1, "mu.Lock(); mu.Unlock()": 2} {
		found := buildtest.Faults(buildtest.Source(t, "var mu sync.Mutex\nvar Broken bool\nfunc load() { "+take+" }\n"+
			"func Get() { mu.Lock(); load(); mu.Unlock() }\nfunc Put() { mu.Lock(); load(); mu.Unlock() }"))
		if len(found) != want {
			t.Errorf("%s: got %q", take, buildtest.Places(found))
		}
	}
}

func TestAFaultThatTestsReachIsReportedOnceWhereItIs(t *testing.T) {
	t.Parallel()
	roots := buildtest.Build(t, map[string]string{
		"p.go": `package p
import "sync"
type Book struct{ mu sync.Mutex }
func (b *Book) Len() { b.mu.Lock(); b.mu.Unlock() }
func (b *Book) Each(visit func()) { b.mu.Lock(); defer b.mu.Unlock(); visit() }`,
		"p_test.go": "package p\nfunc one(b *Book) { b.Each(b.Len) }\nfunc two(b *Book) { b.Each(b.Len) }",
	})
	if got, want := buildtest.Places(buildtest.Faults(roots...)), []string{"p.go:5 relock"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHandOffOfATrackedLockMustBeAllowed(t *testing.T) {
	t.Parallel()
	const flush = "func (w *W) Flush() { w.mu.Lock(); go func() { defer w.mu.Unlock() }() }\n"
	const tracked = "package p\nimport \"github.com/lockgraph/lockgraph/runtime/lock\"\ntype W struct{ mu lock.Mutex }\n" + flush
	for source, want := range map[string][]string{
		tracked: {"p.go:4 unlock"},
		tracked + "func (w *W) Init() { w.mu.AllowHandoff() }":                                          nil,
		tracked + "func allow(m *lock.Mutex) { m.AllowHandoff() }\nfunc (w *W) Init() { allow(&w.mu) }": nil,
		"package p\nimport \"sync\"\ntype W struct{ mu sync.Mutex }\n" + flush:                          nil,
	} {
		if got := buildtest.Places(buildtest.Faults(buildtest.Build(t, map[string]string{"p.go": source})...)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q in\n%s", got, want, source)
		}
	}
}

func TestCallouts(t *testing.T) {
	t.Parallel()
	r := buildtest.Build(t, map[string]string{"p.go": `package p
import ("net"; "sync"; "time")
type Hub struct { mu sync.Mutex; conn net.Conn; Hook, own func() }
func nap() { time.Sleep(1) }
func (h *Hub) aside() { h.mu.Unlock(); nap(); h.mu.Lock() }
func (h *Hub) BadParam(f func()) { h.mu.Lock(); defer h.mu.Unlock(); f() }
func (h *Hub) BadField()         { h.mu.Lock(); defer h.mu.Unlock(); h.Hook() }
func (h *Hub) BadSleep()         { h.mu.Lock(); defer h.mu.Unlock(); nap() }
func (h *Hub) BadWrite()         { h.mu.Lock(); defer h.mu.Unlock(); h.conn.Write(nil) }
func (h *Hub) BadDial()          { h.mu.Lock(); defer h.mu.Unlock(); h.conn, _ = net.Dial("tcp", "") }
func (h *Hub) After(f func())    { h.mu.Lock(); h.mu.Unlock(); f(); nap() }
func (h *Hub) Started(f func())  { h.mu.Lock(); defer h.mu.Unlock(); go f(); go nap() }
func (h *Hub) Own()              { h.mu.Lock(); defer h.mu.Unlock(); h.own(); h.conn.LocalAddr() }
func (h *Hub) Released()         { h.mu.Lock(); defer h.mu.Unlock(); h.aside() }
`})[0]
	var got []string
	for _, f := range check.Package(r, check.Config{}) {
		got = append(got, f.Func+" "+string(f.Check))
	}
	want := []string{"Hub.BadParam callout", "Hub.BadField callout", "Hub.BadSleep callout", "Hub.BadWrite callout", "Hub.BadDial callout"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFunctionsThatReachOneInversionShareItsFinding(t *testing.T) {
	t.Parallel()
	found := buildtest.Faults(buildtest.Source(t, `
var a, b sync.RWMutex
func Write() { a.Lock(); b.Lock(); b.Unlock(); a.Unlock() }
func Again() { a.Lock(); b.Lock(); b.Unlock(); a.Unlock() }
func read()  { a.RLock(); a.RUnlock() }
func peek()  { read() }
func One()   { b.RLock(); peek(); b.RUnlock() }
func Two()   { b.RLock(); peek(); b.RUnlock() }`))
	if len(found) != 1 {
		t.Fatalf("got %q", buildtest.Places(found))
	}
	buildtest.Wants(t, fmt.Sprint(found[0].Func, found[0].Sides), "One[{One holds b for reading", "{Write holds a", "under the lock from [{p.go:11:27 Two peek}]")
}
