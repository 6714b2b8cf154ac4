package lockhttp_test

// These tests use the page as someone on call does.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
	"github.com/lockgraph/lockgraph/runtime/lockhttp"
)

// A stage is a browser on the page of a program whose state the test sets.
type stage struct {
	*browser
	now atomic.Pointer[graph.Snapshot]
}

func newStage(t *testing.T, s graph.Snapshot, query string) *stage {
	t.Helper()
	st := &stage{browser: newBrowser(t)}
	st.now.Store(&s)
	server := httptest.NewServer(lockhttp.Handler(lockhttp.Allow(lockhttp.Loopback), lockhttp.From(func() graph.Snapshot { return *st.now.Load() })))
	t.Cleanup(server.Close)
	st.open(server.URL + "/?" + query)
	return st
}

// become changes the state, a minute later, and waits until a refresh has shown it.
func (st *stage) become(s graph.Snapshot) {
	st.t.Helper()
	s.Time = st.now.Load().Time.Add(time.Minute)
	st.now.Store(&s)
	st.until(fmt.Sprintf(`$("nav time").textContent.includes(%q)`, s.Time.Format(time.TimeOnly)))
}

// inSight is the JavaScript for whether nothing hides the middle of an element.
func inSight(selector string) string {
	return fmt.Sprintf(`(e => (r => e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2)))(e.getBoundingClientRect()))($(%q))`, selector)
}

// shows is the JavaScript for whether an element's visible text matches a pattern.
func shows(selector, pattern string) string {
	return fmt.Sprintf(`new RegExp(%q, "s").test($(%q).innerText)`, pattern, selector)
}

// deadLinks is the JavaScript for the links and pictures that lead to an error, or to no element.
// Links that differ only in a lock are tried once, and all at the endpoint's rate.
const deadLinks = `(async () => {
	const dead = [], links = new Map($$("a, img").map(e => e.href ?? e.src).map(link => [link.replace(/lock=[^&#]*/, "lock"), link]));
	for (const link of links.values()) {
		const response = await fetch(link), text = await response.text(), id = new URL(link).hash.slice(1);
		if (!response.ok || id && !text.includes('id="' + id + '"')) dead.push(link);
		await new Promise(done => setTimeout(done, 100));
	}
	return dead;
})()`

func TestSelectionDoesNotHoldBackTheVerdict(t *testing.T) {
	b, server := newBrowser(t), demotest.NewServer(t, "-orders=10")
	b.open(server.Page + "&refresh=1")
	b.run(`getSelection().selectAllChildren($("#locks h2"))`)
	b.expect(texts("h1"), "quiet")
	b.run(`new MutationObserver(() => { if ($("h1").textContent == "deadlocked") window.shown ??= performance.now() }).observe(document.body, {subtree: true, characterData: true, childList: true})`)
	server.Deadlock(t)
	b.run(`window.caused = performance.now()`)
	b.until(`!!window.shown`)
	b.expect(`performance.getEntriesByType("resource").filter(r => r.initiatorType == "fetch" && r.startTime > caused && r.startTime < shown).length <= 1`, "true")
	b.expect(`getSelection()`, "Held locks")
	b.expect(`document.title`, "deadlocked · server · lockgraph")
}

// expectStale checks the page two periods from now by its own timers, which a busy machine delays alike.
func (b *browser) expectStale() {
	b.t.Helper()
	b.expect(`new Promise(done => setTimeout(() => done([document.title, $("h1").textContent]), 2000 * document.body.dataset.refresh))`, "stale · server · lockgraph,stale")
	b.expect(`scrollY > 0 && `+inSight("h1"), "true")
	b.expect(shows("header", "not current.*when the verdict was “deadlocked”"), "true")
	b.expect(texts("#deadlocks .ring .lock .name"), "fire water")
}

func scrolledIntoADeadlock(t *testing.T) (*browser, demotest.Server) {
	t.Helper()
	b, server := newBrowser(t), demotest.NewServer(t, "-orders=10")
	server.Deadlock(t)
	b.open(server.Page + "&refresh=2")
	b.until(`$("h1").textContent == "deadlocked"`)
	b.run(`scrollTo(0, 1e6)`)
	return b, server
}

func TestKilledServerTurnsStale(t *testing.T) {
	b, server := scrolledIntoADeadlock(t)
	if err := server.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	b.expectStale()
	b.expectLegible()
	b.portray("stale")
}

func TestRefreshKeepsTheReadersPlace(t *testing.T) {
	before := withOrders(crowd(stalled(), 30, 30), 25)
	st := newStage(t, before, "refresh=1")
	st.resize(narrow)
	for st.text(`document.activeElement.matches("#locks summary")`) != "true" {
		st.press("Tab", 9)
	}
	st.run(`window.focused = document.activeElement; $("#locks-table").scrollLeft = 120; $("#sought").value = "half a na"`)
	st.run(`$("#figure").scrollTo(90, 0); $("#locks").scrollIntoView()`)
	const place = `[Math.round($("#locks").getBoundingClientRect().top), $("#locks-table").scrollLeft, $("#figure").scrollLeft, $("#sought").value]`
	st.expect(place+".slice(1)", "120,90,half a na")
	was, top := st.text(place), st.text("scrollY")

	st.become(together(before, ringOf("fire", "water")))
	st.expect(texts("h1"), "deadlocked")
	st.expect(place, was)
	st.expect(`document.activeElement == focused`, "true")
	st.expect("scrollY > "+top, "true")

	st.become(before)
	st.expect(place, was)
	st.expect(`document.activeElement == focused`, "true")
}

func TestOneStackStaysOpen(t *testing.T) {
	twins := together(ringOf("fire", "water"), ringOf("fire", "water"))
	st := newStage(t, twins, "refresh=1")
	st.click("article:nth-of-type(2) .step summary")
	st.run(`window.opened = $("details[open]")`)
	st.expect(`$$("details").filter(e => e.textContent == opened.textContent).length > 1`, "true")
	st.become(together(twins, stalled()))
	st.expect(`$$("details[open]").map(e => e == opened && e.matches("article:nth-of-type(2) *"))`, "true")
}

func TestHoldIsDatedBeforeItsFirstWaiter(t *testing.T) {
	b, server := newBrowser(t), demotest.NewServer(t)
	server.Post(t, "/stall?alone=3s")
	// Nobody looks until the waiters have come, since a look would date the hold.
	b.open(server.Page)
	b.expect(shows("#locks", `shelf.*\(at least [2-9]s, since \d\d:\d\d:\d\d\)`), "true")
	for format, age := range map[string]string{"text": `at least \d+s ago`, "dot": `at least \d+s`, "svg": `at least \d+s`, "json": `"at_least_ns":\d{10}`} {
		b.expect(fmt.Sprintf(`fetch("?format=%s").then(r => r.text()).then(text => new RegExp(%q).test(text) || text)`, format, age), "true")
	}
}

func TestStallInEveryFormat(t *testing.T) {
	exited := stalled()
	exited.Reports[0].Holders[0].State, exited.Reports[0].Holders[0].Exited = "", true
	for doing, s := range map[string]graph.Snapshot{"[chan send]": stalled(), "which has exited": exited} {
		st := newStage(t, s, "")
		st.portray("stall " + strings.Trim(doing, "[]"))
		for _, format := range []string{"dot", "json", "svg"} {
			got := st.text(fmt.Sprintf(`fetch("?format=%s").then(r => r.text())`, format))
			if format == "svg" {
				st.follow(`a[href="?format=svg"]`)
				got = st.text(texts("text"))
			}
			for _, want := range []string{"stalled", "shelf", "1m35s", doing} {
				if !strings.Contains(got, want) {
					t.Errorf("the %s lacks %q:\n%s", format, want, got)
				}
			}
		}
	}
}

func TestFindALockAmong300Orders(t *testing.T) {
	for _, graphviz := range []bool{true, false} {
		st := newStage(t, together(withOrders(quiet(), 297), predicted("fire", "water", "clay")), "")
		if !graphviz {
			t.Setenv("PATH", t.TempDir())
			st.open(st.text("location.href") + "again")
		}
		st.expect(deadLinks, "")
		st.expect(`$$("img").length`, "0")
		st.follow("#orders-pager [rel=next]")
		st.follow("#orders-pager [rel=next]")
		st.expect(shows("#orders-pager", "^201–300 of 300"), "true")

		st.search("shelf150")
		st.expect(texts("#above a")+`+"|"+`+texts("#below a"), "shelf149|shelf151")
		st.expect(inSight("#near .centre"), "true")
		st.expect(shows("#order", "No cycle has been found through it"), "true")
		st.follow("#below a")
		st.expect(texts("#near .centre"), "shelf151")

		st.search("WAT")
		st.expect(texts("#near a.bad"), "clay fire")
		st.expect(texts("#cycles .ring .name"), "clay fire water")
		st.expect(`[!!$("#drawn"), !!$("#draw")]`, fmt.Sprint(graphviz, ",", !graphviz))
		st.expect(deadLinks, "")
		st.portray(fmt.Sprint("orders ", graphviz))
	}
}

func (b *browser) search(text string) {
	b.t.Helper()
	b.click("#sought")
	b.run(`$("#sought").select()`)
	b.call("Input.insertText", object{"text": text}, nil)
	b.follow("#search button")
}

func TestManyFaultsAreCountedAndWithinReach(t *testing.T) {
	var scenes []graph.Snapshot
	for i := range 5 {
		scenes = append(scenes, stallOn(fmt.Sprint("shelf", i)))
	}
	st := newStage(t, together(scenes...), "refresh=1")
	for i := range 12 {
		scenes = append(scenes, ringOf(fmt.Sprint("fire", i), fmt.Sprint("water", i)))
	}
	st.become(together(scenes...))
	st.expect(shows("header", "12 deadlocks.*5 stalled locks"), "true")
	st.expect(`$$("#counts > div").slice(0, 2).map(e => e.textContent)`, "deadlocks12,stalls5")
	st.portray("many")
	st.click("#to-stalls")
	st.until(inSight("#stalls h3"))
	st.expect(`[$$("#deadlocks article").length, $$("#stalls article").length]`, "10,5")
	st.follow("#deadlocks-pager [rel=next]")
	st.expect(`[$$("#deadlocks article").length, $$("#stalls article").length]`, "2,5")
}

// smallestName is the JavaScript for the size on screen, in pixels, of the smallest name in a deadlock's ring.
const smallestName = `Math.min(...$$("#deadlocks .name, #deadlocks .chain code").filter(e => e.checkVisibility())
	.map(e => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))`

func TestRingOfFiveIsLegibleAtEveryWidth(t *testing.T) {
	names := []string{"fire", "water", "clay", "glaze", "wheel"}
	st := newStage(t, ringOf(names...), "")
	for width := 320; width <= wide; width += 35 { // 390 among them
		st.resize(width)
		st.expect(`(size => size >= 11 && size < 20 || size)(`+smallestName+`)`, "true")
		st.expect(`document.documentElement.scrollWidth`, fmt.Sprint(width))
		st.expect(texts("#deadlocks .ring .lock .name, #deadlocks .chain .lock code"), strings.Join(slices.Sorted(slices.Values(names)), " "))
	}
	st.portray("five")
}

func TestLearningIsSaidToBeOn(t *testing.T) {
	b, binary := newBrowser(t), demotest.Build(t)
	b.open(demotest.Run(t, binary, "order=1").Page)
	b.expect(texts("#order p"), "Order learning is on. No lock has been taken under another yet.")
	b.portray("learning")
	b.open(demotest.Run(t, binary, "").Page)
	b.expect(shows("#order", "is off.*order=1"), "true")
}

func TestLongNamesGetLabelsOfTheirOwn(t *testing.T) {
	long := strings.Repeat("pottery.", 8)
	st := newStage(t, ringOf(long+"east"+long, long+"west"+long), "")
	st.expect(`$$("#deadlocks .ring .lock .name").map(e => e.textContent.match(/east|west/)).sort()`, "east,west")
	st.portray("long")
	st.resize(narrow)
	st.expect(`document.documentElement.scrollWidth`, fmt.Sprint(narrow))
}

func TestMadeUpGoroutineHasNoNumber(t *testing.T) {
	s := stalled()
	s.Goroutines[2].ID, s.Goroutines[3].ID = -1, -2
	st := newStage(t, s, "")
	st.expect(shows("#pools", "unidentified goroutine [A-Z]"), "true")
	st.expect(shows("body", `goroutine -\d`), "false")
}

func TestNoLinkNeedsGraphvizThatIsMissing(t *testing.T) {
	st := newStage(t, together(ringOf("fire", "water"), stalled(), surveyed()), "")
	st.expect(deadLinks, "")
	t.Setenv("PATH", t.TempDir())
	st.open(st.text("location.href") + "again")
	st.expect(deadLinks, "")
	st.expect(`fetch("?format=svg").then(async r => [r.status, (await r.text()).includes("lockgraph graph -format=svg")])`, fmt.Sprint(http.StatusNotImplemented, ",true"))
}

func TestStuckWaitsComeFirstAndIdleOnesAreCounted(t *testing.T) {
	st := newStage(t, surveyed(), "")
	st.expect(texts("h1"), "stuck")
	st.expect(`$$("#channels tbody th").map(e => e.innerText.replace("\n", ": "))`, "the send at belt.go:21: stuck: nothing can end it,the WaitGroup at batch.go:9: not judged")
	st.expect(shows("#counts", `idle\s+40`), "true")
	st.expectLegible()
	st.portray("stuck")

	doubtful := surveyed()
	doubtful.Goroutines = doubtful.Goroutines[:1]
	st = newStage(t, doubtful, "")
	st.expect(shows("header", "uiet.*not judged: 41 goroutines"), "true")
	st.expectLegible()
	st.portray("doubtful")
}
