package lockhttp

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const loopbackOnly = `stacks are sensitive, so only direct requests from this machine to localhost are served.
Reach it through a tunnel (ssh -L, kubectl port-forward), or allow more with your own check:

	lockhttp.Handler(lockhttp.Allow(func(r *http.Request) bool { ... }))`

// Allow replaces the default access check, [Loopback], with check. It is called
// for every request, also while the program is deadlocked, so it should take
// none of the program's locks. Allow panics if check is nil.
func Allow(check func(*http.Request) bool) Option {
	if check == nil {
		panic("lockhttp: Allow: the check is nil")
	}
	return func(h *handler) {
		h.allow, h.refusal = check, "the check that this program passed to lockhttp.Allow refused the request"
	}
}

// Loopback reports whether a request comes straight from this machine. It must
// come from a loopback address; name a loopback Host, which a web page that
// rebinds its own name cannot; and carry no header that a proxy adds.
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
