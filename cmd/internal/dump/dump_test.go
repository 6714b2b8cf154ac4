package dump

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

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
		list[len(list)-1].line = 0
	}
	return list
}

func TestEveryFormReadsAlike(t *testing.T) {
	for name, want := range samples {
		for form, rewrite := range dumptest.Forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				dumps := mustRead(t, rewrite(sample(t, name)))
				if len(dumps) != 1 || dumps[0].CutOff() {
					t.Fatalf("%d dumps, the first cut off: %v; want one whole dump", len(dumps), dumps[0].CutOff())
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

func TestCutAnywhereInventsNoFrame(t *testing.T) {
	text := sample(t, "quit.txt")
	text = text[strings.Index(text, "goroutine 1 gp"):strings.Index(text, "[originating")]
	whole := map[Frame]bool{}
	for _, g := range samples["quit.txt"] {
		for _, f := range g.Stack {
			whole[Frame{File: f.File, Line: f.Line}] = true
		}
	}
	for cut := range len(text) {
		for _, d := range slices.Concat(parse(text[:cut]), parse(text[cut:])) {
			for _, g := range d.Goroutines {
				for _, f := range g.Stack {
					if !whole[Frame{File: f.File, Line: f.Line}] {
						t.Fatalf("cut at %d: invented %+v", cut, f)
					}
				}
			}
		}
	}
}

func TestCutOffIsNoticed(t *testing.T) {
	quit, profile := sample(t, "quit.txt"), sample(t, "profile.txt")
	for name, text := range map[string]string{
		"start":            quit[strings.Index(quit, "sync.(*Mutex).Lock"):],
		"end":              quit[:strings.Index(quit, "created by main.größe")],
		"start of profile": profile[strings.Index(profile, "#\t0x4a3c50"):],
		"end of profile":   profile[:strings.Index(profile, "1 @")],
	} {
		if dumps := mustRead(t, text); len(dumps) != 1 || !dumps[0].CutOff() {
			t.Errorf("%s: %d dumps, cut off: %v", name, len(dumps), dumps[0].CutOff())
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{"", "ok  \tshop\t0.1s\n", "goroutine 1 [running]:\n", "\x1f\x8b\x08\x00\xff", "{}\n{\n"} {
		if _, err := Read(strings.NewReader(text)); !errors.Is(err, ErrNoGoroutines) {
			t.Errorf("Read(%q) = %v, want ErrNoGoroutines", text, err)
		}
	}
	if _, err := readText(strings.NewReader("12345"), 5); err != nil {
		t.Errorf("input at the limit: %v", err)
	}
	if _, err := readText(strings.NewReader("123456"), 5); !errors.Is(err, ErrTooLarge) {
		t.Errorf("input past the limit: %v, want ErrTooLarge", err)
	}
}

func TestFrameParts(t *testing.T) {
	f := samples["quit.txt"][0].Stack[2]
	if f.Package() != "example.com/shop.v2" || f.Name() != "(*Cart[...]).Add" {
		t.Errorf("package %q, name %q", f.Package(), f.Name())
	}
	want := []Arg{{false, []uint64{0}}, {true, []uint64{0x4b2f60, 3}}, {true, []uint64{1, 2, 0}}}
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
	d.CutOff()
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
