package lockhttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/lockgraph/lockgraph/runtime/lockhttp"
)

func ExampleHandler() {
	mux := http.NewServeMux()
	mux.Handle("/debug/locks", lockhttp.Handler())

	// A request from another machine is refused.
	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/debug/locks", nil))
	fmt.Println(w.Code)
	// Output: 403
}

func ExampleKey() {
	w := httptest.NewRecorder()
	r := httptest.NewRequest(http.MethodGet, "http://localhost:6060/debug/locks?key="+url.QueryEscape(lockhttp.Key()), nil)
	r.RemoteAddr = "127.0.0.1:50000"
	lockhttp.Handler().ServeHTTP(w, r)
	fmt.Println(w.Code)
	// Output: 200
}

func ExampleAllow() {
	// Let in only whoever has shown a client certificate that the server verified.
	handler := lockhttp.Handler(lockhttp.Allow(func(r *http.Request) bool {
		return r.TLS != nil && len(r.TLS.VerifiedChains) > 0
	}))

	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "https://example.com/", nil))
	fmt.Println(w.Code)
	// Output: 403
}
