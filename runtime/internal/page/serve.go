package page

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/lockgraph/lockgraph/runtime/internal/settings"
)

const ownPath = "/debug/locks"

// Serve answers LOCKGRAPH=http=ADDRESS for the rest of the process, on a goroutine that
// start starts. It says where it serves, or why it cannot.
func Serve(address string, source Source, start func(func())) {
	var out io.Writer = os.Stderr
	announce, err := os.OpenFile(os.Getenv(settings.AnnounceVariable), os.O_WRONLY|os.O_APPEND, 0)
	underTest := err == nil
	if underTest {
		defer announce.Close()
		out = announce
	}
	say := log.New(out, "lockgraph: "+filepath.Base(os.Args[0])+" ", 0).Printf
	listener, err := net.Listen("tcp", address)
	if host, _, _ := net.SplitHostPort(address); err != nil && underTest {
		// Packages are tested at once, and the one that hangs may not be the first.
		say("tries another port: %v", err)
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		say("runs on without its page: %v", err)
		return
	}
	guard, link := accessAt(listener.Addr().(*net.TCPAddr))
	// The standard logger has a lock, which may be part of the deadlock.
	server := &http.Server{Handler: routes(Handler(source, guard)), ReadHeaderTimeout: patience, IdleTimeout: patience, ErrorLog: log.New(os.Stderr, "lockgraph: ", 0)}
	say("serves its page at %s", link)
	start(func() { server.ErrorLog.Printf("the page is no longer served: %v", server.Serve(listener)) })
}

// accessAt returns the guard of a listener, and a link that passes it. A key that the user has set is not logged.
func accessAt(at *net.TCPAddr) (Guard, string) {
	link, key := url.URL{Scheme: "http", Host: at.String(), Path: ownPath}, keyGuard{Key()}
	if at.IP.IsLoopback() {
		return loopbackOrKey{key}, link.String()
	}
	if at.IP.IsUnspecified() {
		link.Host = net.JoinHostPort("localhost", strconv.Itoa(at.Port))
	}
	if settings.FromEnv().Key != "" {
		return key, fmt.Sprintf("%s?key=KEY, with the key in %s", &link, settings.Variable)
	}
	link = key.sign(link)
	return key, link.String()
}

// loopbackOrKey guards a listener of our own on loopback. No proxy leads there by accident,
// but a web page that rebinds its name does.
type loopbackOrKey struct{ keyGuard }

func (g loopbackOrKey) admit(w http.ResponseWriter, r *http.Request) error {
	if Loopback(r) {
		return nil
	}
	return g.keyGuard.admit(w, r)
}

func (loopbackOrKey) sign(link url.URL) url.URL { return link }

// routes uses only the patterns that GODEBUG=httpmuxgo121=1 has too.
func routes(page http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle(ownPath, page)
	mux.Handle(ownPath+"/", page)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			fail(w, http.StatusNotFound, "the page is at "+ownPath)
			return
		}
		http.Redirect(w, r, (&url.URL{Path: ownPath, RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
	})
	return mux
}
