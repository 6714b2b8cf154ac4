package lockhttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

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

func ExampleAllow() {
	// Also let in whoever has shown a client certificate that the server verified.
	handler := lockhttp.Handler(lockhttp.Allow(func(r *http.Request) bool {
		return lockhttp.Loopback(r) || r.TLS != nil && len(r.TLS.VerifiedChains) > 0
	}))

	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "https://example.com/", nil))
	fmt.Println(w.Code)
	// Output: 403
}
