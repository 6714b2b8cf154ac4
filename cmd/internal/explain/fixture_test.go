package explain

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/render"
)

const fixture = "testdata/hangs"

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "explain"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // nothing is lost if it stays
	m.Run()
}

// binary builds the fixture program, once.
var binary = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(scratch, "hangs.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary)
	build.Dir = fixture
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return binary, nil
})

// hangsSource analyzes the fixture, once.
var hangsSource = sync.OnceValues(func() (source, error) {
	dir, err := filepath.Abs(fixture)
	if err != nil {
		return source{}, err
	}
	env := &cli.Env{Dir: dir, Environ: os.Environ(), Stderr: io.Discard}
	return (&options{load: new(load.Options)}).source(context.Background(), env, []string{"./..."})
})

// dumpOf runs a scene of the fixture program, and returns the dump that it prints.
func dumpOf(t testing.TB, scene, form string, env ...string) string {
	t.Helper()
	program, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, scene, form)
	cmd.Env = slices.Concat(os.Environ(), []string{"GOTRACEBACK=all"}, env)
	if form == "signal" {
		return quit(t, cmd)
	}
	out, err := cmd.CombinedOutput()
	if err != nil && strings.HasPrefix(form, "debug") {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func quit(t testing.TB, cmd *exec.Cmd) string {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()         //nolint:errcheck // it dies of the signal
	defer cmd.Process.Kill() //nolint:errcheck // it may be dead already
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(syscall.SIGQUIT); err != nil {
		t.Skipf("cannot send SIGQUIT: %v", err)
	}
	if cmd.Wait() == nil {
		t.Fatal("the program survived SIGQUIT")
	}
	return stderr.String()
}

// A printed is an answer with its text.
type printed struct {
	answer
	text string
}

// answerTo explains the input against the fixture's source.
func answerTo(t testing.TB, input string) printed {
	t.Helper()
	source, err := hangsSource()
	if err != nil {
		t.Fatal(err)
	}
	dumps, err := dump.Read(strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	e := judgeAll(dumps, source, false)
	var text strings.Builder
	if err := render.Write(t.Context(), &text, render.Text, e.snapshot); err != nil {
		t.Fatal(err)
	}
	return printed{e, text.String()}
}

// reports returns the text without the closing notes.
func (a printed) reports() string {
	return a.text[:max(strings.LastIndex(a.text, "\n\n"), 0)]
}

// marked returns the positions of the lines whose closing comment names the scene.
func marked(t *testing.T, scene string) []string {
	t.Helper()
	var positions []string
	for _, name := range []string{"cycles.go", "selves.go", "signals.go", "healthy.go", "frames.go", "waits.go", "ledger/ledger.go"} {
		text, err := os.ReadFile(filepath.Join(fixture, name))
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if _, comment, _ := strings.Cut(line, " // "); slices.Contains(strings.Fields(comment), scene) {
				positions = append(positions, fmt.Sprintf("%s:%d", name, i+1))
			}
		}
	}
	if len(positions) == 0 {
		t.Fatalf("no line is marked for %s", scene)
	}
	return positions
}

func checkContains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is not in:\n%s", want, text)
		}
	}
}
