package lockhttp_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
)

func statusAt(t *testing.T, link string, edits ...func(*http.Request)) int {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range edits {
		edit(r)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestImporterServesByItself(t *testing.T) {
	binary := demotest.Build(t)
	announced := func(settings string) string {
		_, link, _ := strings.Cut(demotest.Run(t, binary, settings).Said, " serves its page at ")
		return strings.TrimSpace(link)
	}
	local, open, keyed := announced("http=127.0.0.1:0"), announced("http=:0"), announced("http=:0,key=kaolin")
	bare := func(link string) string { return strings.Split(link, "?")[0] }
	for _, c := range []struct {
		name      string
		got, want int
	}{
		{"loopback", statusAt(t, local), http.StatusOK},
		{"loopback under a rebound name", statusAt(t, local, host("example.com")), http.StatusForbidden},
		{"loopback through a proxy", statusAt(t, local, header("Via", "1.1 nginx")), http.StatusForbidden},
		{"another path", statusAt(t, strings.Replace(local, "locks", "pprof", 1)), http.StatusNotFound},
		{"any address", statusAt(t, bare(open)), http.StatusForbidden},
		{"any address, by its link", statusAt(t, open, host("example.com")), http.StatusOK},
		{"a set key", statusAt(t, bare(keyed)+"?key=kaolin"), http.StatusOK},
		{"a wrong key", statusAt(t, bare(keyed)+"?key=clay"), http.StatusForbidden},
	} {
		if c.got != c.want {
			t.Errorf("%s: status %d, want %d", c.name, c.got, c.want)
		}
	}
	if strings.Contains(keyed, "kaolin") {
		t.Errorf("the user's key was logged: %s", keyed)
	}
	for settings, want := range map[string]string{
		"http=" + strings.Split(local, "/")[2]: "runs on without its page", "http=6061": "want an address", "order=1": "",
	} {
		if said := demotest.Run(t, binary, settings).Said; !strings.Contains(said, want) || strings.Contains(said, "serves") {
			t.Errorf("with %s it said %q, want %q", settings, said, want)
		}
	}
}
