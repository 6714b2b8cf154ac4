// Package demotest runs the demo server, and the programs that watch it, for tests.
package demotest

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Need returns the path of the first of those programs that is installed, and
// skips the test if none is.
func Need(t *testing.T, names ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("skipping: -short leaves out tests that run %s", names[0])
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skipf("skipping: %s is not installed; .ci/run installs it", names[0])
	return ""
}

// Start starts a program that was made with the test's context, and waits for
// its end when the test is over.
func Start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // It was killed, which is an error.
}

// A Server is a running demo server.
type Server struct {
	// Addr is its host and port, on loopback.
	Addr string
	// Page is the URL of its debug endpoint, with the key.
	Page string
	// Said is what it wrote to standard error as it started.
	Said    string
	Process *os.Process
}

// sourceDir is the demo's source, as seen from a package directly under runtime.
const sourceDir = "../../testdata/server"

// NewServer builds and starts the demo server, with order learning on.
func NewServer(t *testing.T, args ...string) Server {
	t.Helper()
	return Run(t, Build(t), "order=1", args...)
}

// Build returns the path of the demo server.
func Build(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "server")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, sourceDir).CombinedOutput(); err != nil {
		t.Fatalf("building the demo server: %v\n%s", err, out)
	}
	return binary
}

// Run starts the demo server with those settings in LOCKGRAPH.
func Run(t *testing.T, binary, settings string, args ...string) Server {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"-addr=127.0.0.1:0"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "LOCKGRAPH="+settings), log
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	Start(t, cmd)
	page, err := bufio.NewReader(stdout).ReadString('\n')
	said, _ := os.ReadFile(log.Name())
	if err != nil {
		t.Fatalf("the demo server did not start: %v\n%s", err, said)
	}
	return Server{Addr: strings.Split(page, "/")[2], Page: strings.TrimSpace(page), Said: string(said), Process: cmd.Process}
}

// Deadlock asks the server to deadlock.
func (s Server) Deadlock(t *testing.T) {
	t.Helper()
	s.Post(t, "/deadlock")
}

// Post sends an empty request, and waits for its answer.
func (s Server) Post(t *testing.T, path string) {
	t.Helper()
	response, err := http.Post("http://"+s.Addr+path, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

// Site returns the position, as file:line, of the demo's line with that comment.
func Site(t *testing.T, comment string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(sourceDir, "pottery.go"))
	before, _, found := strings.Cut(string(source), "// "+comment)
	if !found {
		t.Fatalf("the demo has no comment %q (%v)", comment, err)
	}
	return "pottery.go:" + strconv.Itoa(strings.Count(before, "\n")+1)
}

// Eventually waits until another process has brought about what done checks.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(150 * time.Millisecond):
		}
	}
}
