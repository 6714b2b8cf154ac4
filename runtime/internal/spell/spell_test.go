package spell

import (
	"maps"
	"strings"
	"testing"
)

// Each line's comment is the name that it should give.
const source = `package p

func f() {
	s.mu.Lock() // s.mu
	s.mu.Unlock()
	shards[i%n].RLock() // shards[i%n]
	if (&c.mu).TryLock() { // c.mu
	}
	rw.RLocker().Lock() // rw
	registry().
		mu.
		Lock() // registry().mu
	once.Do(func() { // once
		ready.Wait() // ready.L
	})
	once.Do(func() { mu.Lock() }) // mu
	a.Lock(); b.Lock(); a.Lock() // a or b
	file.Lock("key")
	print("quoted.Lock()")
}
`

func TestLocks(t *testing.T) {
	want := map[int]string{}
	for i, line := range strings.Split(source, "\n") {
		if _, name, ok := strings.Cut(line, "// "); ok {
			want[i+1] = name
		}
	}
	for form, src := range map[string]string{
		"clean":   source,
		"Windows": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"),
		"broken":  source + "func (",
	} {
		got := Locks([]byte(src))
		for line, name := range got {
			got[line] = strings.ReplaceAll(name, " % ", "%")
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", form, got, want)
		}
	}
	if got := Locks([]byte("not Go: mu.Lock()")); len(got) > 0 {
		t.Errorf("text that is not Go gave %v", got)
	}
}

// The source that a binary finds may be half saved.
func TestSourceWithAnyPartMissing(t *testing.T) {
	for from := range len(source) {
		for _, to := range []int{from + 1, from + 2, from + 7, len(source)} {
			for _, name := range Locks([]byte(source[:from] + source[min(to, len(source)):])) {
				if strings.Contains(name, "\n") {
					t.Errorf("without bytes %d to %d, a lock is spelled %q", from, to, name)
				}
			}
		}
	}
}

func TestLongSpellingIsCut(t *testing.T) {
	got := Locks([]byte("package p; func f() { a" + strings.Repeat("é", 500) + ".mu.Lock() }"))[1]
	if len([]rune(got)) != maxLength+1 || !strings.HasSuffix(got, "é.mu") {
		t.Errorf("got %q", got)
	}
}

func TestTable(t *testing.T) {
	table := NewTable("m/p.go", []byte(source)) + NewTable("p.go", []byte("package p\nfunc f() { mu.Lock() }"))
	if got, want := table.Locks("m@v1.2.3/p.go"), Locks([]byte(source)); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := table.Locks("p.go"); !maps.Equal(got, map[int]string{2: "mu"}) {
		t.Errorf("the second file gave %v", got)
	}
	if got := table.Locks("q.go"); got != nil {
		t.Errorf("an absent file gave %v", got)
	}
}
