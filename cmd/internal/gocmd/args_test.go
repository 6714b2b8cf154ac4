package gocmd

import (
	"slices"
	"strings"
	"testing"
)

func everything(argument) bool { return true }

func TestParseArgs(t *testing.T) {
	for _, c := range []struct {
		verb                    verb
		line, packages, overlay string
	}{
		{test, "", "", ""},
		{test, "-run Foo ./a ./b -v", "./a ./b", ""},
		{test, "-race ./a --overlay o.json", "./a", "o.json"},
		{test, "-overlay=a.json ./a -overlay=b.json", "./a", "b.json"},
		{test, "-test.run -overlay=x ./a", "./a", ""},
		{test, "./a -args -overlay=x", "./a", ""},
		{test, "./a -- -overlay=x", "./a", ""},
		{test, "./a -update golden -overlay=x", "./a", "x"},
		{test, "-update ./a", "", ""},
		{test, "./a -v extra -overlay=x", "./a", ""},
		{test, "./a -overlay", "./a", ""},
		{build, "-o bin -tags a,b ./a ./b", "./a ./b", ""},
		{build, "-overlay o.json -- a.go b.go", "a.go b.go", "o.json"},
		{run, "-race ./a -overlay=x ./b", "./a", ""},
		{run, "a.go b.go c d.go", "a.go b.go", ""},
		{run, "-v", "", ""},
	} {
		line := parseArgs(c.verb, strings.Fields(c.line))
		if got := strings.Join(line.words(isPackage), " "); got != c.packages {
			t.Errorf("%s %s: packages are %q, want %q", c.verb, c.line, got, c.packages)
		}
		if got := line.value("overlay"); got != c.overlay {
			t.Errorf("%s %s: overlay is %q, want %q", c.verb, c.line, got, c.overlay)
		}
		if got := strings.Join(line.words(everything), " "); got != c.line {
			t.Errorf("%s %s: passed on as %q", c.verb, c.line, got)
		}
	}
}

func TestEditingLeavesTheProgramsArguments(t *testing.T) {
	line := parseArgs(run, strings.Fields("-overlay old -v a.go -overlay its.go"))
	line.set("overlay", "new")
	line.addPackage("z.go")
	if got, want := strings.Join(line.words(everything), " "), "-overlay=new -v a.go z.go -overlay its.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGOFLAGSYieldToTheCommandLine(t *testing.T) {
	line := parseArgs(test, []string{"-trimpath=false"})
	if err := line.setDefaults(`-trimpath  '-overlay=my files/o.json' -race`); err != nil {
		t.Fatal(err)
	}
	if line.isOn("trimpath") || !line.isOn("race") || line.value("overlay") != "my files/o.json" {
		t.Errorf("trimpath %q, race %q, overlay %q", line.value("trimpath"), line.value("race"), line.value("overlay"))
	}
	if err := line.setDefaults(`"-tags=a`); err == nil {
		t.Error("an unterminated quote was accepted")
	}
}

func TestQuote(t *testing.T) {
	want := []string{`C:\Program Files\lockgraph`, "/home/o'neil/x", `/a "b"/c`}
	got, err := splitQuoted(quote(want[0]) + " " + quote(want[1]) + " " + quote(want[2]))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
