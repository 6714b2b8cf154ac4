package lockhttp

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A guard decides who is served.
type guard interface {
	// admit returns a refusal, or nil.
	admit(http.ResponseWriter, *http.Request) error
	// sign adds to a link what a client needs that is not this browser.
	sign(url.URL) url.URL
}

// A refusal tells the client why it is not served, and what to do.
type refusal string

func (r refusal) Error() string { return string(r) }

const loopbackOnly refusal = `stacks are sensitive, so only direct requests from this machine to localhost are served.
Those need a key too: a local request writes the link to the program's standard error.
Reach it through a tunnel (ssh -L, kubectl port-forward), or allow more with your own check:

	lockhttp.Handler(lockhttp.Allow(func(r *http.Request) bool { ... }))`

// Allow replaces the whole default access check, [Loopback] and the [Key], with
// check. It is called for every request, also while the program is deadlocked,
// so it should take none of the program's locks. Allow panics if check is nil.
func Allow(check func(*http.Request) bool) Option {
	if check == nil {
		panic("lockhttp: Allow: the check is nil")
	}
	return func(h *handler) { h.guard = usersGuard(check) }
}

type usersGuard func(*http.Request) bool

func (allows usersGuard) admit(_ http.ResponseWriter, r *http.Request) error {
	if !allows(r) {
		return refusal("the check that this program passed to lockhttp.Allow refused the request")
	}
	return nil
}

func (usersGuard) sign(link url.URL) url.URL { return link }

// Loopback reports whether a request comes straight from this machine. It must
// come from a loopback address; name a loopback Host, which a web page that
// rebinds its own name cannot; and carry no header that a proxy adds.
//
// A proxy on this machine that adds no header passes too, with all its clients.
func Loopback(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback() && loopbackHost(r.Host) && !proxied(r.Header)
}

func loopbackHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

var proxyHeaders = []string{"Forwarded", "Via", "X-Real-Ip", "X-Client-Ip", "True-Client-Ip", "Cf-Connecting-Ip"}

func proxied(header http.Header) bool {
	for name := range header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains(proxyHeaders, name) {
			return true
		}
	}
	return false
}
