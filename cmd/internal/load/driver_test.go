package load

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cache"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// A project is a module in which top imports mid, mid imports low, and apart
// imports nothing. It needs no standard library, so a load is quick.
type project struct {
	*testing.T
	env     *cli.Env
	cache   string
	options Options
}

func newProject(t *testing.T) *project {
	p := &project{T: t, cache: t.TempDir(), env: &cli.Env{Dir: t.TempDir()}}
	p.env.Environ = append(os.Environ(), "GOFLAGS=", "GOWORK=off", "LOCKGRAPH_CACHE="+p.cache)
	p.write("go.mod", "module m\n\ngo 1.26.0\n")
	p.write("low/low.go", "package low\n\nvar A, B chan int\n\nfunc F() { <-A }\n")
	p.write("mid/mid.go", "package mid\n\nimport \"m/low\"\n\nfunc F() { low.F() }\n")
	p.write("top/top.go", "package top\n\nimport \"m/mid\"\n\nfunc F() { mid.F() }\n")
	p.write("top/extra.go", "//go:build extra\n\npackage top\n\nfunc Extra(c chan int) { <-c }\n")
	p.write("top/top_plan9.go", "package top\n\nfunc Plan9(c chan int) { <-c }\n")
	p.write("apart/apart.go", "package apart\n\nfunc F(c chan int) {\n\tfor range 3 {\n\t\t<-c\n\t}\n}\n")
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// write keeps the time of a file that exists, which a cache must not trust.
func (p *project) write(name, content string) {
	path := p.env.Abs(name)
	old, _ := os.Stat(path)
	p.must(os.MkdirAll(filepath.Dir(path), 0o777))
	p.must(os.WriteFile(path, []byte(content), 0o666))
	if old != nil {
		p.must(os.Chtimes(path, old.ModTime(), old.ModTime()))
	}
}

// believed returns the printed records of all packages, and any error.
func (p *project) believed(environ ...string) string {
	env := *p.env
	env.Environ = slices.Concat(env.Environ, environ)
	program, err := p.options.Load(p.Context(), &env, []string{"./..."})
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, r := range program.Roots() {
		if err := r.Print(&text, ""); err != nil {
			return err.Error()
		}
	}
	if program.Incomplete != nil {
		text.WriteString(program.Incomplete.Error())
	}
	return text.String()
}

func (p *project) entries() map[string]fs.FileInfo {
	files, err := filepath.Glob(filepath.Join(p.cache, strings.Repeat("?", 2*len(cache.Key{}))+".*"))
	p.must(err)
	entries := map[string]fs.FileInfo{}
	for _, file := range files {
		entries[file], err = os.Stat(file)
		p.must(err)
	}
	return entries
}

func TestNoChangeIsAnsweredFromAStaleEntry(t *testing.T) {
	for name, change := range map[string]func(*project){
		"a distant dependency": func(p *project) { p.write("low/low.go", "package low\n\nvar A, B chan int\n\nfunc F() { <-B }\n") },
		"a new file":           func(p *project) { p.write("low/more.go", "package low\n\nfunc G() { <-B }\n") },
		"a file's name":        func(p *project) { p.must(os.Rename(p.env.Abs("low/low.go"), p.env.Abs("low/deep.go"))) },
		"a build tag":          func(p *project) { p.options.Tags = "extra" },
		"GOFLAGS":              func(p *project) { p.env.Environ = append(p.env.Environ, "GOFLAGS=-tags=extra") },
		"the system":           func(p *project) { p.env.Environ = append(p.env.Environ, "GOOS=plan9", "GOARCH=amd64") },
		"the language":         func(p *project) { p.write("go.mod", "module m\n\ngo 1.21.0\n") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			before := p.believed()
			change(p)
			if got, want := p.believed(), p.believed("LOCKGRAPH_CACHE=off"); got != want || got == before {
				t.Errorf("before:\n%s\nafter:\n%s\nwithout a cache:\n%s", before, got, want)
			}
		})
	}
}

func TestKeyCoversTheToolchain(t *testing.T) {
	p := newProject(t)
	roots, err := p.options.list(t.Context(), p.env, []string{"./low"})
	p.must(err)
	d, err := newDriver(t.Context(), p.env, roots)
	p.must(err)
	self, err := cache.Executable()
	if p.must(err); d.tool != self || d.GOVERSION == "" || d.GOARCH == "" {
		t.Errorf("the toolchain is %v", d.toolchain)
	}
	n := d.nodes[roots[0][0]]
	keys := map[cache.Key]bool{d.keyOf(n): true}
	for i, change := range []func(){func() { d.tool[31]++ }, func() { d.GOVERSION += "1" }, func() { d.GOARCH += "be" }} {
		if change(); keys[d.keyOf(n)] {
			t.Errorf("change %d keeps the key", i)
		}
		keys[d.keyOf(n)] = true
	}
}

func TestOnlyWhatChangedIsBuilt(t *testing.T) {
	p := newProject(t)
	first := p.believed()
	old := p.entries()
	if again := p.believed(); again != first || len(old) != 4 || !maps.EqualFunc(p.entries(), old, os.SameFile) {
		t.Errorf("a second run rewrote some of the %d entries, or gave\n%s\nfor\n%s", len(old), again, first)
	}
	p.write("mid/mid.go", "package mid\n\nimport \"m/low\"\n\nfunc F() { low.F(); <-low.B }\n")
	if p.believed(); len(p.entries()) != len(old)+2 {
		t.Errorf("an edit to mid, which top imports, added %d entries", len(p.entries())-len(old))
	}
	p.write("top/extra.go", "//go:build extra\n\npackage top\n")
	if p.believed(); len(p.entries()) != len(old)+3 {
		t.Error("a file that is left out decides whether a fix is safe, but is not in the key")
	}
}

func TestResultDoesNotDependOnTheStateOfTheCache(t *testing.T) {
	p := newProject(t)
	want := p.believed("LOCKGRAPH_CACHE=off")
	expect := func(state string, environ ...string) {
		if got := p.believed(environ...); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", state, got, want)
		}
	}
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { expect("concurrent") })
	}
	runs.Wait()
	for file, info := range p.entries() {
		p.must(os.Truncate(file, info.Size()/2))
		expect("damaged")
	}
	expect("unwritable", "LOCKGRAPH_CACHE=go.mod/cache")
}

func TestFileThatChangedIsNotEdited(t *testing.T) {
	p := newProject(t)
	program, err := p.options.Load(t.Context(), p.env, []string{"./mid"})
	p.must(err)
	file := p.env.Abs("mid/mid.go")
	content, err := program.Editable(file).ReadFile(file)
	p.must(err)
	p.write(file, strings.Replace(string(content), "func F", "func G", 1))
	if _, err := program.Editable(file).ReadFile(file); err == nil || program.Editable(p.env.Abs("low/low.go")) != nil {
		t.Errorf("a change of the same size gives %v, or a package that was not named is editable", err)
	}
}
