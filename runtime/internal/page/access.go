package page

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A Guard decides who is served.
type Guard interface {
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

// A UsersGuard is the check that a program passed to lockhttp.Allow.
type UsersGuard func(*http.Request) bool

func (allows UsersGuard) admit(_ http.ResponseWriter, r *http.Request) error {
	if !allows(r) {
		return refusal("the check that this program passed to lockhttp.Allow refused the request")
	}
	return nil
}

func (UsersGuard) sign(link url.URL) url.URL { return link }

// Loopback is lockhttp.Loopback.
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
