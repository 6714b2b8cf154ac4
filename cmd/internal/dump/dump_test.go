package dump

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump/dumptest"
)

var samples = map[string][]Goroutine{
	"quit.txt": {
		{ID: 1, Count: 1, State: "sync.Mutex.Lock", Waited: 68 * time.Minute, Stack: []Frame{
			{Func: "internal/sync.(*Mutex).lockSlow", File: "/usr/local/go/src/internal/sync/mutex.go", Line: 149, Args: "0xc000012018"},
			{Func: "sync.(*Mutex).Lock", File: "/usr/local/go/src/sync/mutex.go", Line: 46, Args: "..."},
			{Func: "example.com/shop%2ev2.(*Cart[...]).Add", File: "C:/My Projects/shop/cart.go", Line: 21, Args: "0xc000012010?, {0x4b2f60, 0x3}, {{0x1, 0x2}, ...}"},
			{Func: "main.main", File: "/src/main.go", Line: 9, AfterGap: true},
		}},
		{ID: 7, Count: 1, State: "running", Parent: 1, Creator: Frame{Func: "main.main", File: "/src/main.go", Line: 7}},
		{ID: 8, Count: 1, State: "chan receive", Creator: Frame{Func: "main.größe", File: "/src/main.go", Line: 29}, Stack: []Frame{
			{Func: "panic", File: "/usr/local/go/src/runtime/panic.go", Line: 860, Args: "{0x4a0, 0x4b0}"},
			{Func: "main.größe.func1", File: "/src/main.go", Line: 30},
		}},
	},
	"profile.txt": {
		{Count: 3, Stack: []Frame{
			{Func: "sync.(*Mutex).Lock", File: "/usr/local/go/src/sync/mutex.go", Line: 46},
			{Func: "main.(*Cart[...]).Add", File: "/my src/cart.go", Line: 21},
		}},
		{Count: 1, Stack: []Frame{{Func: "main.main", File: "/my src/main.go", Line: 9}}},
	},
}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func mustRead(t testing.TB, text string) []*Dump {
	t.Helper()
	dumps, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return dumps
}

// goroutines returns those of d without their places in the input.
func goroutines(d *Dump) []Goroutine {
	var list []Goroutine
	for _, g := range d.Goroutines {
		list = append(list, *g)
		list[len(list)-1].Line, list[len(list)-1].Locked = 0, false
	}
	return list
}

func TestEveryFormReadsAlike(t *testing.T) {
	for name, want := range samples {
		for form, rewrite := range dumptest.Forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				dumps := mustRead(t, rewrite(sample(t, name)))
				if len(dumps) != 1 || dumps[0].Partial() {
					t.Fatalf("%d dumps, the first with flaws %v; want one whole dump", len(dumps), dumps[0].Flaws)
				}
				if got := goroutines(dumps[0]); !reflect.DeepEqual(got, want) {
					t.Errorf("got  %+v\nwant %+v", got, want)
				}
			})
		}
	}
}

// trace returns one goroutine of a dump.
func trace(id int, state string) string {
	if id == 1 {
		return "goroutine 1 [" + state + "]:\nmain.main()\n\t/src/main.go:9 +0x1\n\n"
	}
	return fmt.Sprintf("goroutine %d [%s]:\nmain.f()\n\t/src/main.go:3 +0x1\ncreated by main.main\n\t/src/main.go:9 +0x1\n\n", id, state)
}

// interleave alternates the lines of two logs of equal length.
func interleave(prefixA, a, prefixB, b string) string {
	var log strings.Builder
	others := slices.Collect(strings.Lines(b))
	for i, line := range slices.Collect(strings.Lines(a)) {
		log.WriteString(prefixA + line + prefixB + others[i])
	}
	return log.String()
}

func TestSeveralDumps(t *testing.T) {
	first := trace(20, "running") + trace(1, "select") + trace(5, "sleep")
	second := trace(21, "running") + trace(1, "select") + trace(6, "sleep")
	const thread, registers = "SIGQUIT: quit\nPC=0x1 m=0 sigcode=0\n\ngoroutine 0 gp=0x1 m=0 mp=0x2 [idle]:\nruntime.futex(0x1)\n\t/go/src/runtime/sys.s:5 +0x1\n\n", "rip    0x1\n"
	crash := thread + trace(1, "select") + trace(5, "syscall") + registers + "\n-----\n\n" + thread + trace(5, "syscall") + registers + "\n-----\n\n" + thread + registers
	both := [][]int64{{20, 1, 5}, {21, 1, 6}}
	for name, test := range map[string]struct {
		text string
		want [][]int64
	}{
		"back to back":           {first + second, both},
		"the same twice":         {first + first, [][]int64{{20, 1, 5}, {20, 1, 5}}},
		"nobody running":         {trace(1, "select") + trace(1, "sleep"), [][]int64{{1}, {1}}},
		"a banner and no id":     {first + "panic: late\n" + trace(30, "running") + trace(31, "sleep"), [][]int64{{20, 1, 5}, {30, 31}}},
		"a trace before":         {trace(5, "running") + first, both[:1]},
		"a crash trace after":    {first + "panic: late\n" + trace(40, "running"), both[:1]},
		"only a trace":           {trace(40, "running"), [][]int64{{40}}},
		"running in the middle":  {trace(1, "select") + trace(2, "running") + trace(3, "sleep"), [][]int64{{1, 2, 3}}},
		"a profile, then a dump": {sample(t, "profile.txt") + second, [][]int64{{0, 0}, {21, 1, 6}}},
		"another profile after":  {first + strings.Replace(sample(t, "profile.txt"), "goroutine", "threadcreate", 1), both[:1]},
		"GOTRACEBACK=crash":      {crash + crash, [][]int64{{1, 5}, {1, 5}}},
		"two test packages":      {interleave("", dumptest.Forms["any JSON"](first), "", strings.ReplaceAll(dumptest.Forms["any JSON"](second), "{", `{"pkg":"b",`)), both},
		"two pods":               {interleave("[pod/a/app] ", first, "[pod/b/app] ", second), both},
		"two services":           {interleave("a-1  | ", first, "a-2  | ", second), both},
		"two processes":          {interleave("Mar 4 host a[1]: ", first, "Mar 4 host a[2]: ", second), both},
	} {
		t.Run(name, func(t *testing.T) {
			var got [][]int64
			for i, d := range mustRead(t, test.text) {
				got = append(got, nil)
				for _, g := range d.Goroutines {
					got[i] = append(got[i], g.ID)
				}
			}
			if !reflect.DeepEqual(got, test.want) {
				t.Errorf("ids = %v, want %v", got, test.want)
			}
		})
	}
}

func TestEveryCutIsNoticedAndInventsNoFrame(t *testing.T) {
	text := sample(t, "quit.txt")
	start, end := strings.Index(text, "goroutine 0"), strings.LastIndex(text, "rip")
	whole := map[int]bool{}
	for _, g := range samples["quit.txt"] {
		for _, f := range g.Stack {
			whole[f.Line] = true
		}
	}
	for cut := start + 1; cut < end; cut++ {
		for _, part := range []string{text[:cut], text[cut:]} {
			dumps, _ := Read(strings.NewReader(part)) // a refusal is as good
			for _, d := range dumps {
				if !d.Partial() {
					t.Fatalf("taken for whole:\n%s", part)
				}
				for _, g := range d.Goroutines {
					if i := slices.IndexFunc(g.Stack, func(f Frame) bool { return !whole[f.Line] }); i >= 0 && !g.Headless && !g.Tailless {
						t.Fatalf("cut at %d: invented %+v", cut, g.Stack[i])
					}
				}
			}
		}
	}
}

func TestFlaws(t *testing.T) {
	quit, profile := sample(t, "quit.txt"), sample(t, "profile.txt")
	deep := strings.Replace(profile, "1 @", "1 @"+strings.Repeat(" 0x1", 126), 1)
	for name, test := range map[string]struct {
		text string
		want FlawKind
	}{
		"start":               {quit[strings.Index(quit, "sync.(*Mutex).Lock"):], NoStart},
		"between goroutines":  {quit[:strings.Index(quit, "goroutine 8")], NoEnd},
		"a lost header":       {strings.Replace(quit, "goroutine 8 [", "", 1), Mangled},
		"a lost position":     {strings.Replace(quit, "/src/main.go:30 +0x19", "", 1), Mangled},
		"a line cut short":    {strings.Replace(quit, "/src/main.go:30 +0x19", "/src/main.go:3", 1), Mangled},
		"start of profile":    {profile[strings.Index(profile, "#\t0x4a3c50"):], NoStart},
		"end of profile":      {profile[:strings.Index(profile, "1 @")], Miscounted},
		"a profile's 128 pcs": {deep, Shortened},
		"elided frames":       {quit, Shortened},
		"a lone panic":        {"panic: boom\n\n" + trace(1, "running"), Lone},
	} {
		if dumps := mustRead(t, test.text); len(dumps) != 1 || !dumps[0].Has(test.want) {
			t.Errorf("%s: %d dumps, the first with flaws %v", name, len(dumps), dumps[0].Flaws)
		}
	}
	if d := mustRead(t, strings.Replace(profile, "total 4", "total 5", 1)+"1 @ 0x4a3d10\n\n")[0]; len(d.Flaws) > 0 {
		t.Errorf("a goroutine that has not started gives flaws %v", d.Flaws)
	}
	if d := mustRead(t, strings.Replace(deep, "0x4a3d10", "0x4a3c51", 1))[0]; len(d.Flaws) > 0 {
		t.Errorf("a deep stack that ends where the others do has flaws %v", d.Flaws)
	}
}

func TestBinaryProfile(t *testing.T) {
	var goroutines, heap strings.Builder
	if err := errors.Join(pprof.Lookup("goroutine").WriteTo(&goroutines, 0), pprof.Lookup("heap").WriteTo(&heap, 0)); err != nil {
		t.Fatal(err)
	}
	here := func(g *Goroutine) bool {
		return slices.ContainsFunc(g.Stack, func(f Frame) bool { return f.Name() == t.Name() && strings.HasSuffix(f.File, "dump_test.go") })
	}
	if d := mustRead(t, goroutines.String())[0]; !d.Profile || d.Partial() || !slices.ContainsFunc(d.Goroutines, here) {
		t.Errorf("this test is not in its own profile: %+v", d)
	}
	for _, bad := range []string{heap.String(), goroutines.String()[:goroutines.Len()/2]} {
		if _, err := Read(strings.NewReader(bad)); err == nil {
			t.Error("a heap profile, or half a profile, was read")
		}
	}
}

func TestTheLogIsNotKept(t *testing.T) {
	quit := sample(t, "quit.txt")
	log := strings.Repeat(`{"caller":"shop/cart.go:12","msg":"called cache.Get()"}`+"\nretry.go:7\n", 1000)
	bare, _ := scanAll(strings.NewReader(quit), maxSize)
	if lines, err := scanAll(strings.NewReader(log+quit+log), maxSize); err != nil || len(lines) < len(bare) || len(lines) > len(bare)+maxWeakRun {
		t.Errorf("kept %d lines for a dump of %d, with error %v", len(lines), len(bare), err)
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{"", "ok  \tshop\t0.1s\n", "{}\n{\n"} {
		if _, err := Read(strings.NewReader(text)); !errors.Is(err, ErrNoGoroutines) {
			t.Errorf("Read(%q) = %v, want ErrNoGoroutines", text, err)
		}
	}
	if _, err := scanAll(strings.NewReader(sample(t, "quit.txt")), 100); !errors.Is(err, ErrTooLarge) {
		t.Errorf("input past the limit: %v, want ErrTooLarge", err)
	}
}

func TestFrameParts(t *testing.T) {
	f := samples["quit.txt"][0].Stack[2]
	if f.Package() != "example.com/shop.v2" || f.Name() != "(*Cart[...]).Add" {
		t.Errorf("package %q, name %q", f.Package(), f.Name())
	}
	want := []stacks.Arg{{Words: []uint64{0}}, {Aggregate: true, Words: []uint64{0x4b2f60, 3}}, {Aggregate: true, Words: []uint64{1, 2, 0}}}
	if got := f.Args.List(); !reflect.DeepEqual(got, want) {
		t.Errorf("arguments = %v, want %v", got, want)
	}
}

func FuzzRead(f *testing.F) {
	for name := range samples {
		for _, rewrite := range dumptest.Forms {
			f.Add(rewrite(sample(f, name)))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		dumps, err := Read(strings.NewReader(text))
		if (err == nil) != (len(dumps) > 0) {
			t.Fatalf("%d dumps with error %v", len(dumps), err)
		}
		for _, d := range dumps {
			checkSound(t, d)
		}
	})
}

// checkSound checks what readers of a Dump rely on, and that no method panics.
func checkSound(t *testing.T, d *Dump) {
	seen := map[int64]bool{}
	for _, g := range d.Goroutines {
		if g.Count < 1 || g.ID < 0 || g.Waited < 0 || g.ID != 0 && seen[g.ID] {
			t.Errorf("unsound goroutine %+v", g)
		}
		seen[g.ID] = true
		for _, f := range g.Stack {
			f.Args.List()
			if f.Package()+f.Name() == "" && f.Func != "." || f.File == "" || f.Line < 0 {
				t.Errorf("unsound frame %+v", f)
			}
		}
	}
}
