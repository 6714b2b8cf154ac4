package lockhttp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
	"github.com/lockgraph/lockgraph/runtime/lockhttp"
)

func stranger(r *http.Request) { r.Header.Del("Cookie") }

func TestKey(t *testing.T) {
	random := lockhttp.Key()
	t.Setenv("LOCKGRAPH", "order=0,key=a+b=&c")
	h := serving(ringOf("fire", "water"), lockhttp.LogTo(io.Discard))
	expect(t, ask(h, "/?key="+url.QueryEscape("a+b=&c"), stranger), http.StatusOK, "kiln.go")
	for _, target := range []string{"/", "/?key=", "/?key=a", "/?key=" + random, "/?format=png"} {
		w := ask(h, target, stranger)
		if expect(t, w, http.StatusForbidden, "standard error", "LOCKGRAPH=key="); len(w.Result().Cookies()) > 0 {
			t.Errorf("%s gets a cookie", target)
		}
	}
	expect(t, ask(h, "/", header("Cookie", "lockgraph6060=")), http.StatusForbidden)

	if t.Setenv("LOCKGRAPH", "key="); lockhttp.Key() != random || len(random) < 26 {
		t.Errorf("without a setting the key is %q, and was %q", lockhttp.Key(), random)
	}
	expect(t, ask(serving(quiet(), lockhttp.Allow(lockhttp.Loopback)), "/", stranger), http.StatusOK)
}

func TestRefusalWritesTheLinkOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		h := http.StripPrefix("/debug", serving(quiet(), lockhttp.LogTo(&log)))
		ask(h, "/debug/locks", host("example.com"))
		for range 3 {
			if w := ask(h, "/debug/locks%0A?key=wrong&forged=1", stranger); strings.Contains(w.Body.String(), lockhttp.Key()) {
				t.Error("the refusal shows the key")
			}
			time.Sleep(40 * time.Second)
		}
		line := "lockhttp: refused a request without the key; the link is http://localhost:6060/debug/locks%0A?key=" + lockhttp.Key() + "\n"
		if log.String() != line+line {
			t.Errorf("got\n%s\nwant twice\n%s", &log, line)
		}
	})
}

const nginxConfig = `daemon off; master_process off; pid pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	server { listen %s; location / { proxy_pass http://%s; } }
}
`

// startNginx puts a bare proxy_pass in front of upstream, and returns a client
// with cookies that takes every request there.
func startNginx(t *testing.T, program, upstream string) *http.Client {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr, dir := free.Addr().String(), t.TempDir()
	_ = free.Close() // nginx says so if the port is not free
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, addr, upstream), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf")
	cmd.Stderr = t.Output()
	demotest.Start(t, cmd)
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", addr) }
	demotest.Eventually(t, "nginx listens", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	jar, _ := cookiejar.New(nil)
	return &http.Client{Jar: jar, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}

func TestBehindNginx(t *testing.T) {
	program := demotest.Need(t, "nginx")
	server := demotest.NewServer(t, "-orders=0")
	server.Deadlock(t)
	client := startNginx(t, program, server.Addr)
	_, key, _ := strings.Cut(server.Page, "?")
	for _, step := range []struct {
		query  string
		status int
	}{
		{"", http.StatusForbidden},
		{"key=" + lockhttp.Key(), http.StatusForbidden}, // another process's
		{key, http.StatusOK},
		{"", http.StatusOK}, // remembered
	} {
		response, err := client.Get("http://shop.test/debug/locks?format=text&" + step.query)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if stacks := strings.Contains(string(body), "pottery.go"); response.StatusCode != step.status || stacks != (step.status == http.StatusOK) {
			t.Errorf("%q: %s, want %d:\n%s", step.query, response.Status, step.status, body)
		}
	}
}
