package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// manual returns the text of each page, by its path in the checkout.
func manual(t *testing.T) map[string]string {
	files, err := filepath.Glob(checkout + "/docs/*.md")
	must(t, err)
	pages, root := map[string]string{}, sessionIn(t, checkout)
	for _, file := range append(files, "") {
		name := "README.md"
		if file != "" {
			name = "docs/" + filepath.Base(file)
		}
		pages[name] = strings.ReplaceAll(root.read(name), "\r", "")
	}
	return pages
}

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```")

// TestManualCommands runs each block that is marked "console" from the top of the
// checkout. A line that starts with "$ " is a command, and those below it are its
// output, in which "..." stands for any text. Goroutine numbers and times may differ.
// A command that ends in "&" runs until the end of its block.
func TestManualCommands(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("needs a shell, and builds much of the standard library")
	}
	t.Parallel()
	blocks := 0
	for name, text := range manual(t) {
		for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
			blocks++
			t.Run(filepath.Base(name), func(t *testing.T) {
				t.Parallel()
				c := newConsole(t)
				for _, step := range strings.Split("\n"+c.private.Replace(block[1]), "\n$ ")[1:] {
					command, want, _ := strings.Cut(step, "\n")
					c.try(command, want)
				}
			})
		}
	}
	if blocks == 0 {
		t.Error("the manual has no commands")
	}
}

// A console is a shell in the checkout, with lockgraph on its path.
type console struct {
	*session
	// private gives a block a port and a /tmp of its own.
	private *strings.Replacer
}

func newConsole(t *testing.T) console {
	root, err := filepath.Abs(checkout)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	s, bin := sessionIn(t, root), t.TempDir()
	must(t, os.Symlink(self, filepath.Join(bin, "lockgraph")))
	s.env = append(s.env, "LOCKGRAPH=", "PWD="+root, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return console{s, strings.NewReplacer("127.0.0.1:6061", listener.Addr().String(), "/tmp/", t.TempDir()+"/")}
}

func (c console) try(command, want string) {
	log, err := os.Create(filepath.Join(c.t.TempDir(), "output"))
	must(c.t, err)
	defer log.Close()
	line, background := strings.CutSuffix(command, " &")
	if background {
		line = "exec env " + line // so that the end of the test reaches the program itself
	}
	cmd := exec.CommandContext(c.t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, log, log
	cmd.Env = append(cmd.Environ(), c.env...)
	must(c.t, cmd.Start())
	deadline := time.Now()
	if wait := func() { _ = cmd.Wait() }; background { // Most of the examples are meant to fail.
		c.t.Cleanup(wait)
		deadline = deadline.Add(time.Minute)
	} else {
		wait()
	}
	for ; ; time.Sleep(50 * time.Millisecond) {
		output, err := os.ReadFile(log.Name())
		must(c.t, err)
		got := strings.ReplaceAll(string(output), c.dir+"/", "")
		if agrees(got, want) {
			return
		} else if time.Now().After(deadline) {
			c.t.Fatalf("$ %s\n%s\nbut the manual has\n%s", command, got, want)
		}
	}
}

var varying = regexp.MustCompile(`goroutine \d+|\b\d[\d.]*m?s\b`)

func agrees(got, want string) bool {
	steady := func(text string) string { return varying.ReplaceAllString(strings.TrimSpace(text), "N") + "\n" }
	pattern := ""
	for line := range strings.Lines(steady(want)) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(steady(got))
}

func TestAgrees(t *testing.T) {
	const output = "goroutine 7 waits\n    for 3.1s at a.go:12\nFAIL\n"
	for want, agreed := range map[string]bool{
		"goroutine 9 waits\n    for 3s at a.go:12\nFAIL": true, "goroutine 9 ...\n    ...\nFAIL": true,
		"goroutine 7 waits": false, "...\n    for 3s at a.go:13\n...": false, "goroutine ...\nFAIL": false, "": false,
	} {
		if agrees(output, want) != agreed {
			t.Errorf("agrees with %q: %t", want, !agreed)
		}
	}
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```.*?^```")
	commandLine = regexp.MustCompile("(?m)(?:^|\\$ |`|\\| |tool )lockgraph ([a-z]+)([^`|#\n]*)")
	flagName    = regexp.MustCompile(` (-[a-z-]+)`)
)

// The commands that are meant for the reader's own project cannot be run here.
func TestManualNamesOnlyFlagsThatExist(t *testing.T) {
	s := sessionIn(t, checkout)
	s.run("lockgraph", "help")
	help := map[string]string{}
	for _, m := range regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(s.stdout, -1) {
		s.run("lockgraph", "help", m[1])
		help[m[1]] = s.stdout
	}
	seen := 0
	for name, text := range manual(t) {
		for _, m := range commandLine.FindAllStringSubmatch(text, -1) {
			if help[m[1]] == "" || slices.Contains([]string{"test", "run", "build"}, m[1]) {
				continue // It is prose, or the flags are the go command's.
			}
			for _, flag := range flagName.FindAllStringSubmatch(m[2], -1) {
				if seen++; !regexp.MustCompile(`(?m)^  ` + flag[1] + `\b`).MatchString(help[m[1]]) {
					t.Errorf("%s: lockgraph %s has no flag %s", name, m[1], flag[1])
				}
			}
		}
	}
	if seen == 0 {
		t.Error("the manual names no flag")
	}
}

var (
	link        = regexp.MustCompile(`(?:\]\(|src(?:set)?=")([^)"#:]*)(?:#([^)]*))?[)"]`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestManualLinks(t *testing.T) {
	pages, anchors := manual(t), map[string]bool{}
	for name, text := range pages {
		pages[name] = fencedBlock.ReplaceAllString(text, "")
		for _, m := range heading.FindAllStringSubmatch(pages[name], -1) {
			anchors[name+"#"+strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")] = true
		}
	}
	for name, text := range pages {
		if name != "README.md" && !strings.Contains(pages["README.md"], "]("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := name
			if m[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(name), m[1]))
			}
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil || m[2] != "" && !anchors[target+"#"+m[2]] {
				t.Errorf("%s: %s leads nowhere", name, m[0])
			}
		}
	}
}
