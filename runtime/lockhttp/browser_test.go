package lockhttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
	"github.com/lockgraph/lockgraph/runtime/lockhttp"
)

// texts is the JavaScript for the sorted texts of the visible elements that match a selector.
func texts(selector string) string {
	return fmt.Sprintf(`$$(%q).filter(e => e.checkVisibility()).map(e => e.textContent).sort().join(" ")`, selector)
}

// illegible is the JavaScript for the texts whose contrast with what is behind
// them is below 4.5, as WCAG defines it.
const illegible = `(() => {
	const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => v / 255)
		.map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
		.reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = e => {
		const colour = e.matches(".bead") ? getComputedStyle(e.querySelector("rect")).fill : getComputedStyle(e).backgroundColor;
		return colour == "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
	};
	return $$("body *:not(title)").filter(e => {
		const [a, b] = [getComputedStyle(e)[e.matches("text") ? "fill" : "color"], behind(e)].map(light);
		return [...e.childNodes].some(n => n.nodeValue?.trim()) && Math.max(a / b, b / a) < 4.5;
	}).map(e => e.outerHTML);
})()`

func (b *browser) expectLegible() {
	b.t.Helper()
	for scheme, paper := range map[string]string{"light": "rgb(246, 248, 250)", "dark": "rgb(13, 17, 23)"} {
		b.prefer(scheme)
		b.expect("getComputedStyle(document.body).backgroundColor", paper)
		b.expect(illegible, "")
	}
}

func TestDemoInChromium(t *testing.T) {
	b := newBrowser(t)
	server := demotest.NewServer(t, "-name=<script>")
	b.open(server.Page + "&refresh=1")
	b.expect(texts("h1"), "quiet")

	server.Deadlock(t)
	b.until(`$(".ring .crowd")?.textContent == "+10,000"`)
	b.expect(texts("h1"), "deadlocked")
	b.expect(texts("article.bad .ring .dashed .site"), demotest.Site(t, "glaze waits here")+" "+demotest.Site(t, "bisque waits here"))
	b.expect(texts("article.bad .ring .lock .name"), "<script> water")
	b.expect(`$$("body script").length`, "0")
	b.expect(`$$("article.bad .ring .goroutine").length`, "2")
	b.expect(`$$("body *").length < 1000`, "true")

	const stack = `$("article .step li").checkVisibility()`
	b.expect(stack, "false")
	b.click("article .step summary")
	b.expect(stack, "true")
	b.expect(`performance.getEntriesByType("resource").filter(r => !r.name.startsWith(location.origin))`, "")
}

func TestEveryVerdictIsLegible(t *testing.T) {
	b := newBrowser(t)
	for _, s := range []graph.Snapshot{crowd(ringOf("fire", "water"), 100, 100), stalled(), predicted("fire", "water")} {
		server := httptest.NewServer(serving(s))
		b.open(server.URL + "/?key=" + lockhttp.Key())
		b.expectLegible()
		if len(s.Edges) > 0 {
			b.expect(`document.getElementById("picture").naturalWidth > 0`, "true")
		}
		server.Close()
	}
}

func TestBrowserRemembersTheKeyAndTellsNobody(t *testing.T) {
	b, mux := newBrowser(t), http.NewServeMux()
	mux.Handle("/debug/locks", serving(ringOf("fire", "water")))
	mux.HandleFunc("/shop", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "referrer %q, %d cookies", r.Referer(), len(r.Cookies()))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	b.open(server.URL + "/debug/locks?key=" + lockhttp.Key())
	b.expect(`fetch("/shop").then(r => r.text())`, `referrer "", 0 cookies`)
	b.open(server.URL + "/debug/locks")
	b.expect(texts("h1"), "deadlocked")
}

func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("-screenshots names no directory")
	}
	b, server := newBrowser(t), demotest.NewServer(t)
	server.Deadlock(t)
	b.open(server.Page + "&refresh=1")
	b.until(`$(".ring .crowd")?.textContent == "+10,000" && !!$(".report")`)
	for scheme, file := range map[string]string{"light": "endpoint.png", "dark": "endpoint-dark.png"} {
		b.prefer(scheme)
		b.screenshot(file)
	}
}
