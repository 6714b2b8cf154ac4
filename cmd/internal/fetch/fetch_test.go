package fetch_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/fetch"
)

// get returns the answer, or else the error as a command would print it.
func get(t *testing.T, address string) string {
	u, err := fetch.Parse(address)
	if err != nil {
		return err.Error()
	}
	body, _, err := fetch.Get(t.Context(), u)
	if err != nil {
		return fetch.Shown(u) + ": " + err.Error()
	}
	defer body.Close()
	content, _ := io.ReadAll(body)
	return string(content)
}

func TestKeyGoesNowhereElse(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/moved", http.RedirectHandler("/echo", http.StatusFound))
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "headers: ", r.Header) })
	server, gone := httptest.NewServer(mux), httptest.NewServer(mux)
	defer server.Close()
	gone.Close()
	host := server.Listener.Addr().String()
	for address, want := range map[string]string{
		host + "/moved?key=secret":                      "headers: ",
		"http://me:secret@" + host + "/lost?key=secret": server.URL + "/lost: the server answered 404 Not Found: 404 page not found",
		gone.URL + "?key=secret":                        gone.URL + ": cannot reach the server",
		host + "/%zz?key=secret":                        "invalid URL escape",
	} {
		if got := get(t, address); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %q, want %q and no secret", address, got, want)
		}
	}
}
