package lockhttp_test

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lockhttp"
)

func serving(s graph.Snapshot, options ...lockhttp.Option) http.Handler {
	return lockhttp.Handler(append(options, lockhttp.From(func() graph.Snapshot { return s }))...)
}

// request returns a direct loopback request from a browser that has shown the key.
func request(target string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	r.Host, r.RemoteAddr = "localhost:6060", "127.0.0.1:50000"
	digest := sha256.Sum256([]byte(lockhttp.Key()))
	r.AddCookie(&http.Cookie{Name: "lockgraph6060", Value: hex.EncodeToString(digest[:])})
	return r
}

// ask serves a request, changed by edits, without a network.
func ask(h http.Handler, target string, edits ...func(*http.Request)) *httptest.ResponseRecorder {
	r := request(target)
	for _, edit := range edits {
		edit(r)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func peer(addr string) func(*http.Request) { return func(r *http.Request) { r.RemoteAddr = addr } }
func host(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
func method(name string) func(*http.Request) {
	return func(r *http.Request) { r.Method = name }
}

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func expect(t *testing.T, w *httptest.ResponseRecorder, status int, texts ...string) {
	t.Helper()
	if w.Code != status {
		t.Errorf("status %d, want %d: %.300s", w.Code, status, w.Body)
	}
	for _, text := range texts {
		if !strings.Contains(w.Body.String(), text) {
			t.Errorf("the answer lacks %q", text)
		}
	}
}

func TestDefaultAccess(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*http.Request)
		allowed bool
	}{
		"IPv6 peer":        {peer("[::1]:1"), true},
		"mapped peer":      {peer("[::ffff:127.0.0.1]:1"), true},
		"address as host":  {host("127.0.0.1:80"), true},
		"IPv6 host":        {host("[::1]:80"), true},
		"host in capitals": {host("LOCALHOST."), true},
		"remote peer":      {peer("192.0.2.1:1"), false},
		"socket peer":      {peer("@"), false},
		"rebound name":     {host("example.com:6060"), false},
		"lookalike name":   {host("127.0.0.1.example.com"), false},
		"no host":          {host(""), false},
		"forwarded for":    {header("X-Forwarded-For", "127.0.0.1"), false},
		"forwarded proto":  {header("X-Forwarded-Proto", "https"), false},
		"forwarded":        {header("Forwarded", "for=192.0.2.1"), false},
		"real IP":          {header("X-Real-IP", "192.0.2.1"), false},
	} {
		t.Run(name, func(t *testing.T) {
			w := ask(serving(ringOf("fire", "water")), "/?format=text&key="+lockhttp.Key(), c.edit)
			if c.allowed {
				expect(t, w, http.StatusOK, "kiln.go")
			} else if expect(t, w, http.StatusForbidden, "lockhttp.Allow"); strings.Contains(w.Body.String(), "kiln.go") {
				t.Error("the refusal shows a stack")
			}
		})
	}
}

func TestAllowReplacesTheDefault(t *testing.T) {
	h := serving(quiet(), lockhttp.Allow(func(r *http.Request) bool { return r.FormValue("key") == "k" }))
	expect(t, ask(h, "/?key=k", peer("192.0.2.1:1")), http.StatusOK, `href="?format=json&amp;key=k"`)
	expect(t, ask(h, "/"), http.StatusForbidden, "lockhttp.Allow")
}

func TestMethods(t *testing.T) {
	h := serving(quiet())
	w := ask(h, "/", method(http.MethodPost))
	if expect(t, w, http.StatusMethodNotAllowed); w.Header().Get("Allow") != "GET, HEAD" {
		t.Errorf("Allow is %q", w.Header().Get("Allow"))
	}
	w = ask(h, "/?format=json", method(http.MethodHead))
	if expect(t, w, http.StatusOK); w.Body.Len() > 0 || w.Header().Get("Content-Type") != "application/json" {
		t.Errorf("HEAD gave %v and %q", w.Header(), w.Body)
	}
}

func TestFormats(t *testing.T) {
	h := serving(ringOf("fire", "water"))
	expect(t, ask(h, "/?format=text"), http.StatusOK, "deadlocked: 2 goroutines", "lockgraph: deadlock: ", "kiln.go:21")
	expect(t, ask(h, "/?format=dot"), http.StatusOK, "digraph", "goroutine 7", "what is taken under what")
	if got := ask(h, "/?format=dot&graph=order").Body.String(); strings.Contains(got, "goroutine") {
		t.Errorf("the order graph has goroutines:\n%s", got)
	}
	if s, err := graph.Read(ask(h, "/?format=json").Body); err != nil || len(s.Deadlocks()) != 1 {
		t.Errorf("the JSON reads as %+v, %v", s, err)
	}
	expect(t, ask(h, "/?format=png"), http.StatusBadRequest, `"png"`, "json")
	expect(t, ask(h, "/?graph=all"), http.StatusBadRequest, `"all"`, "order")
	expect(t, ask(h, "/?refresh=soon"), http.StatusBadRequest, `"soon"`, "seconds")
}

func TestWithGraphviz(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	h := serving(ringOf("<script>", "water"))
	expect(t, ask(h, "/?format=svg"), http.StatusOK, "<svg", ">&lt;script&gt;</text>")
	expect(t, ask(h, "/"), http.StatusOK, `src="?format=svg&amp;graph=order&amp;v=`)
	expect(t, ask(serving(predicted(numbered("lock", 400)...)), "/"), http.StatusOK, "Open a picture of the whole graph", "1–100 of 400")
}

func TestWithoutGraphviz(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	h := http.StripPrefix("/it's", serving(ringOf("fire", "water")))
	expect(t, ask(h, "/it's/locks?format=svg"), http.StatusNotImplemented, "Graphviz")
	expect(t, ask(h, "/it's/locks?refresh=5"), http.StatusOK, `<svg class="ring `, "While holding",
		"lockgraph graph -format=svg &#39;http://localhost:6060/it%27s/locks?key="+lockhttp.Key()+"&#39;")
}

func TestRateIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := serving(quiet())
		for range 100 {
			expect(t, ask(h, "/", peer("192.0.2.1:1")), http.StatusForbidden)
		}
		for range 30 {
			expect(t, ask(h, "/?format=text"), http.StatusOK)
		}
		w := ask(h, "/?format=text")
		if expect(t, w, http.StatusTooManyRequests); w.Header().Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
		time.Sleep(100 * time.Millisecond)
		expect(t, ask(h, "/?format=text"), http.StatusOK)
	})
}

func TestConcurrencyIsBounded(t *testing.T) {
	entered, leave := make(chan bool, 5), make(chan bool)
	h := lockhttp.Handler(lockhttp.From(func() graph.Snapshot {
		entered <- true
		<-leave
		return quiet()
	}))
	var slow sync.WaitGroup
	for range 4 {
		slow.Go(func() { expect(t, ask(h, "/"), http.StatusOK) })
		<-entered
	}
	expect(t, ask(h, "/"), http.StatusTooManyRequests)
	close(leave)
	slow.Wait()
	expect(t, ask(h, "/"), http.StatusOK)
}

func TestYoungRingIsConfirmed(t *testing.T) {
	young := ringOf("fire")
	young.Goroutines[0].Wait.For, young.Reports = time.Millisecond, nil
	for want, later := range map[string]graph.Snapshot{"deadlocked": ringOf("fire"), "quiet": quiet()} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			h := lockhttp.Handler(lockhttp.From(func() graph.Snapshot {
				if time.Since(start) < graph.Settle {
					return young
				}
				return later
			}))
			expect(t, ask(h, "/"), http.StatusOK, "<h1>"+want+"</h1>")
		})
	}
}
