package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lockgraph/lockgraph/cmd/internal/clitest"
)

const (
	module   = "github.com/lockgraph/lockgraph/"
	checkout = "../.."
)

// asCommand in the environment makes the test binary act as lockgraph.
const asCommand = "LOCKGRAPH_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// TestTranscripts runs each testdata/*.txtar in a directory of its own, with
// a space in its name. The archive's comment has one step a line:
//
//	lockgraph ARGS  or  go ARGS   run it; $LOCKGRAPH is the binary
//	status N                      the last run's exit status; 0 unless said
//	stdout REGEXP, stderr REGEXP  its output matches; after "!", it does not
//	cmp FILE FILE                 they are the same; a FILE may be stdout
//	cp FROM TO, append FROM TO, rm PATH, cd DIR, env NAME=VALUE
//	windows FILE...               save them with CRLF and a byte-order mark
//	require                       make the module here require this checkout
//	import DIR                    copy the files of a directory of the checkout
//	needs cgo                     skip without it
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			must(t, err)
			s := newSession(t, archive)
			steps := strings.Split(string(archive.Comment), "\n")
			for i, step := range steps {
				if err := s.step(step, steps[i+1:]); err != nil {
					t.Fatalf("%s:%d: %s: %v\nstdout:\n%s\nstderr:\n%s", file, i+1, step, err, s.stdout, s.stderr)
				}
			}
		})
	}
}

type session struct {
	t              *testing.T
	dir            string
	env            []string
	stdout, stderr string // of the last run
	status         int
}

func newSession(t *testing.T, archive *txtar.Archive) *session {
	files, err := txtar.FS(archive)
	must(t, err)
	s := sessionIn(t, filepath.Join(t.TempDir(), "my project"))
	must(t, os.CopyFS(s.dir, files))
	if _, err := fs.Stat(files, "go.mod"); err != nil {
		must(t, s.write("go.mod", "module example.com/m\n\ngo 1.26.0\n"))
	}
	return s
}

func sessionIn(t *testing.T, dir string) *session {
	return &session{t: t, dir: dir, env: []string{asCommand + "=1", "GOPROXY=off", "GOFLAGS=", "GOWORK=", clitest.Cache()}}
}

func (s *session) step(step string, later []string) error {
	verb, rest, _ := strings.Cut(step, " ")
	args := strings.Fields(rest)
	switch verb {
	case "", "#":
	case "lockgraph", "go":
		if s.run(verb, args...); len(later) == 0 || !strings.HasPrefix(later[0], "status ") {
			return s.wantStatus("0")
		}
	case "status":
		return s.wantStatus(rest)
	case "stdout", "stderr", "!stdout", "!stderr":
		stream, negated := strings.CutPrefix(verb, "!")
		if regexp.MustCompile("(?m)"+rest).MatchString(s.read(stream)) == negated {
			return errors.New("not so")
		}
	case "cmp":
		if got, want := s.read(args[0]), s.read(args[1]); got != want {
			return fmt.Errorf("got\n%s\nwant\n%s", got, want)
		}
	default:
		return s.arrange(verb, args)
	}
	return nil
}

func (s *session) arrange(verb string, args []string) error {
	switch verb {
	case "cp":
		return s.write(args[1], s.read(args[0]))
	case "append":
		return s.write(args[1], s.read(args[1])+s.read(args[0]))
	case "rm":
		return os.RemoveAll(filepath.Join(s.dir, args[0]))
	case "cd":
		s.dir = filepath.Join(s.dir, args[0])
	case "env":
		s.env = append(s.env, args...)
	case "windows":
		for _, file := range args {
			must(s.t, s.write(file, "\ufeff"+strings.ReplaceAll(s.read(file), "\n", "\r\n")))
		}
	case "import":
		return os.CopyFS(s.dir, os.DirFS(filepath.Join(checkout, args[0])))
	case "require":
		s.require()
	case "needs":
		if s.run("go", "env", "CGO_ENABLED"); s.stdout != "1\n" {
			s.t.Skip("cgo is not available")
		}
	default:
		return errors.New("unknown step")
	}
	return nil
}

// require gives the module the checkout's requirements, and the checkout.
func (s *session) require() {
	root, err := filepath.Abs(checkout)
	must(s.t, err)
	from := sessionIn(s.t, root)
	_, requirements, _ := strings.Cut(from.read("go.mod"), "\n")
	path := strings.TrimSuffix(module, "/")
	goMod := fmt.Sprintf("module example.com/m\n%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, path, root)
	must(s.t, errors.Join(s.write("go.mod", goMod), s.write("go.sum", from.read("go.sum"))))
}

func (s *session) run(name string, args ...string) {
	self, err := os.Executable()
	must(s.t, err)
	if name == "lockgraph" {
		name = self
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "$LOCKGRAPH", self)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	s.stdout, s.stderr, s.status = stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

func (s *session) wantStatus(want string) error {
	if strconv.Itoa(s.status) != want {
		return fmt.Errorf("exit status %d, want %s", s.status, want)
	}
	return nil
}

func (s *session) read(name string) string {
	switch name {
	case "stdout":
		return s.stdout
	case "stderr":
		return s.stderr
	}
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	must(s.t, err)
	return string(content)
}

func (s *session) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o666)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
