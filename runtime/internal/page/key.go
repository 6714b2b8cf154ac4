package page

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/bucket"
	"github.com/lockgraph/lockgraph/runtime/internal/settings"
)

var randomKey = sync.OnceValue(rand.Text)

// Key is lockhttp.Key.
func Key() string { return cmp.Or(settings.FromEnv().Key, randomKey()) }

const (
	keyWanted refusal = `this needs ?key=KEY, which LOCKGRAPH=key=SECRET sets. A program that listens beyond loopback without that setting
has written its link, with a random key, to standard error.`
	localKeyWanted refusal = `this needs ?key=KEY: the full link is on the program's standard error, and LOCKGRAPH=key=SECRET sets the key.
Stacks are sensitive, and a proxy on this machine cannot be told from a local request. lockhttp.Allow replaces the check.`
)

// A keyGuard serves those who show the key, and browsers that have shown it.
type keyGuard struct{ key string }

func (g keyGuard) admit(w http.ResponseWriter, r *http.Request) error {
	pass := passFor(r, g.key)
	if same(passFor(r, r.URL.Query().Get("key")), pass) {
		http.SetCookie(w, pass)
		return nil
	}
	for _, shown := range r.CookiesNamed(pass.Name) {
		if same(shown, pass) {
			return nil
		}
	}
	return keyWanted
}

func (g keyGuard) sign(link url.URL) url.URL {
	values := link.Query()
	values.Set("key", g.key)
	link.RawQuery = values.Encode()
	return link
}

// LocalWithKey returns the default guard of a handler that the program has mounted:
// [Loopback], and the key. It writes the link to log for a request that lacks only that.
func LocalWithKey(log io.Writer) Guard {
	return &localGuard{keyGuard{Key()}, log, rate{bucket: bucket.New(1, 1, time.Minute)}}
}

type localGuard struct {
	keyGuard
	log   io.Writer
	links rate // how often the link is written
}

func (g *localGuard) admit(w http.ResponseWriter, r *http.Request) error {
	if !Loopback(r) {
		return loopbackOnly
	}
	if g.keyGuard.admit(w, r) != nil {
		g.writeLink(r)
		return localKeyWanted
	}
	return nil
}

// passFor returns the cookie by which a browser remembers a key. Browsers share
// cookies among a host's ports, so its name has the port. It has no path: the
// browser's default is right behind a proxy that changes the prefix, too.
func passFor(r *http.Request, key string) *http.Cookie {
	digest := sha256.Sum256([]byte(key))
	return &http.Cookie{
		Name: "lockgraph" + (&url.URL{Host: r.Host}).Port(), Value: hex.EncodeToString(digest[:]),
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	}
}

// same compares digests, so its time does not tell even the key's length.
func same(a, b *http.Cookie) bool {
	return subtle.ConstantTimeCompare([]byte(a.Value), []byte(b.Value)) == 1
}

// writeLink trusts the request's host, which Loopback has accepted. Of the rest,
// which a stranger may have chosen, it keeps only the path, escaped and cut short.
func (g *localGuard) writeLink(r *http.Request) {
	if link := address(r); g.links.allow() {
		link.RawQuery = ""
		fmt.Fprintf(g.log, "lockhttp: refused a request without the key; the link is %.300s?key=%s\n", &link, url.QueryEscape(g.key))
	}
}
