package gocmd

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A served program is one that has said where its page is.
type served struct {
	*testing.T
	cmd *exec.Cmd
	// link is that address, and before is what it printed first.
	link, before string
	rest         *bufio.Reader
}

func (p project) serving(cmd *exec.Cmd) served {
	p.Helper()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		p.Fatal(err)
	}
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() {
		stdin.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	s := served{T: p.T, cmd: cmd, rest: bufio.NewReader(output)}
	for {
		line, err := s.rest.ReadString('\n')
		if _, link, found := strings.Cut(line, " serves its page at "); found {
			s.link = strings.TrimSpace(link)
			return s
		}
		if s.before += line; err != nil {
			p.Fatalf("no page was announced:\n%s", s.before)
		}
	}
}

// get returns an answer as an outcome whose status is HTTP's.
func (s served) get(link string) outcome {
	s.Helper()
	response, err := http.Get(link)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		s.Fatal(err)
	}
	return outcome{s.T, []string{link}, string(body), response.StatusCode}
}

// await returns the page's text once it contains that.
func (s served) await(text string) (o outcome) {
	s.Helper()
	for range 400 {
		if o = s.get(s.link + "?format=text"); strings.Contains(o.output, text) {
			return o
		}
		time.Sleep(150 * time.Millisecond)
	}
	s.Fatalf("the page never said %q:\n%s", text, o.output)
	return o
}

func takenPort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestBuiltBinaryServesItsPage(t *testing.T) {
	t.Parallel()
	p, binary := inShop(t), filepath.Join(t.TempDir(), "courier.exe")
	p.lockgraph("build", "-o", binary, "./cmd/courier").want(0)
	p.run(binary).want(0, `!.`)
	p.with("LOCKGRAPH=http="+takenPort(t)).run(binary).want(0, `^lockgraph: courier.exe runs on without its page: listen tcp`)
	if !raceEnabled() {
		p.run("go", "list", "-deps", "-tags=netgo", "net/http").want(0, `!runtime/cgo`)
		p.run("go", "version", "-m", binary).want(0, `-tags=netgo$`)
	}

	s := p.serving(p.with("LOCKGRAPH=stall=100ms,http=127.0.0.1:0").command(binary))
	s.await("stuck: 1 goroutine stuck at 1 endless wait").want(http.StatusOK, `the send at depot.go`, `!net/http`)
	s.get(s.link).want(http.StatusOK, `<h1>stuck</h1>`, `(?s)stuck: nothing can end it.*not judged`)
	s.get(s.link+"?format=dot").want(http.StatusOK, `^digraph`, `stuck: 1 goroutine`)
	p.lockgraph("explain", s.link, "./cmd/courier").want(1, `^lockgraph: stuck: .*depot\.go`)
	s.get(strings.TrimSuffix(s.link, "debug/locks")).want(http.StatusOK, `<h1>stuck</h1>`)
}

func TestOwnTrackerIsServedOnce(t *testing.T) {
	t.Parallel()
	p, binary := inShop(t), filepath.Join(t.TempDir(), "server.exe")
	p.lockgraph("build", "-C", "../../..", "-o", binary, "./testdata/server").want(0)
	p.run("go", "version", "-m", binary).want(0, `!netgo`)
	s := p.serving(p.with("LOCKGRAPH=http=127.0.0.1:0").command(binary, "-addr=127.0.0.1:0"))
	mounted, _ := s.rest.ReadString('\n')
	if !strings.HasPrefix(mounted, "http://") {
		t.Fatalf("want the link of the server's own handler, got %q", mounted)
	}
	response, err := http.Post("http://"+strings.Split(mounted, "/")[2]+"/deadlock", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	s.await("deadlocked: ").want(http.StatusOK, `fire`, `water`)
}

const watchedTest = `package watched

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestWatched(t *testing.T) {
	var door sync.Mutex
	door.Lock()
	defer door.Unlock()
	for _, err := os.Stat("seen"); err != nil; _, err = os.Stat("seen") {
		time.Sleep(10 * time.Millisecond)
	}
	stacks := make([]byte, 1<<20)
	if stacks = stacks[:runtime.Stack(stacks, true)]; strings.Contains(string(stacks), "net/http") {
		t.Errorf("a leak check would see the page:\n%s", stacks)
	}
}
`

func TestTestServesItsPage(t *testing.T) {
	t.Parallel()
	p := inCopy(t)
	p.write("watched/watched_test.go", watchedTest)
	s := p.serving(p.with("LOCKGRAPH=http="+takenPort(t)).lockgraphCommand("test", "./watched"))
	defer p.write("watched/seen", "")
	if !strings.Contains(s.before, "watched.test tries another port: listen tcp") {
		t.Errorf("nothing was said of the port that is taken:\n%s", s.before)
	}
	s.await("held locks:").want(http.StatusOK, `door`)
	p.write("watched/seen", "")
	if output, _ := io.ReadAll(s.rest); s.cmd.Wait() != nil {
		t.Errorf("the test failed:\n%s", output)
	}
}

func TestPageIsLinkedOnlyIntoTestsThatAskForIt(t *testing.T) {
	t.Parallel()
	p, binary := inShop(t), filepath.Join(t.TempDir(), "ordered.exe")
	p.lockgraph("test", "-c", "-o", binary, "./ordered").want(0)
	p.run("go", "tool", "nm", binary).want(0, `!net/http`)
	p.with("LOCKGRAPH=http=127.0.0.1:0").run(binary).want(0, `this program has no page`)
}
