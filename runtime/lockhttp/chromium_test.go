package lockhttp_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/demotest"
)

// A browser is one tab of a headless Chromium. It speaks the DevTools protocol
// over a pipe, where each message is JSON that ends in a zero byte: too little
// to be worth a driver that every user of this module would have to download.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	session string
	calls   int
}

type object = map[string]any

var (
	chromium    = flag.String("browser", "", "run the browser tests with this Chromium `program`; they need Graphviz too")
	screenshots = flag.String("screenshots", "", "write pictures of the page to this `directory`")
)

// Widths of the window, in pixels.
const wide, narrow = 1200, 390

func newBrowser(t *testing.T) *browser {
	t.Helper()
	if *chromium == "" {
		t.Skip("skipping: -browser names no program; '.ci/run browser' runs these tests")
	}
	b := &browser{t: t}
	b.start(*chromium)
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	b.resize(wide)
	return b
}

func (b *browser) start(path string) {
	theirIn, in := b.pipe()
	out, theirOut := b.pipe()
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + b.t.TempDir(), "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to run as root without it.
	}
	cmd := exec.CommandContext(b.t.Context(), path, args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	// It exits in good order when its pipe closes, and is killed only if it does not.
	cmd.Cancel, cmd.WaitDelay = in.Close, 30*time.Second
	demotest.Start(b.t, cmd)
	theirIn.Close()
	theirOut.Close()
	b.in, b.out = in, bufio.NewReader(out)
}

func (b *browser) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		b.t.Fatal(err)
	}
	return r, w
}

// call sends a command, and decodes its answer into result unless that is nil.
func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	message, err := json.Marshal(request)
	if err == nil {
		_, err = b.in.Write(append(message, 0))
	}
	if err == nil {
		err = b.await(result)
	}
	// An expression that a navigation interrupts has no value.
	if err != nil && (method != "Runtime.evaluate" || !strings.Contains(err.Error(), "navigated")) {
		b.t.Fatalf("%s: %v", method, err)
	}
}

// await skips events until the last call's answer comes.
func (b *browser) await(result any) error {
	for {
		message, err := b.out.ReadBytes(0)
		if err != nil {
			return err
		}
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		switch err := json.Unmarshal(message[:len(message)-1], &answer); {
		case err != nil:
			return err
		case answer.ID != b.calls:
		case answer.Error != nil:
			return fmt.Errorf("%s", answer.Error)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(answer.Result, result)
		}
	}
}

// text returns the value of a JavaScript expression or promise, as a string. In it,
// $ and $$ find elements, as they do in the browser's console.
func (b *browser) text(expression string) string {
	b.t.Helper()
	var answer struct {
		Result struct{ Value, Description string }
	}
	const script = "(async ($, $$) => String(await (%s)))(s => document.querySelector(s), s => [...document.querySelectorAll(s)])"
	b.call("Runtime.evaluate", object{"expression": fmt.Sprintf(script, expression), "awaitPromise": true}, &answer)
	return answer.Result.Value + answer.Result.Description
}

func (b *browser) run(statements string) {
	b.t.Helper()
	b.expect("(() => {"+statements+"})()", "undefined")
}

func (b *browser) until(condition string) {
	b.t.Helper()
	demotest.Eventually(b.t, condition, func() bool { return b.text(condition) == "true" })
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.text(expression); got != want {
		b.t.Errorf("%s\nis   %s\nwant %s", expression, got, want)
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.call("Page.navigate", object{"url": url}, nil)
	b.until(fmt.Sprintf(`location.href == %q && document.readyState == "complete"`, url))
}

// click clicks with the mouse on the start of an element.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.run(fmt.Sprintf(`$(%q).scrollIntoView({block: "center", inline: "nearest"})`, selector))
	var box struct{ X, Y float64 }
	if err := json.Unmarshal([]byte(b.text(fmt.Sprintf("JSON.stringify($(%q).getBoundingClientRect())", selector))), &box); err != nil {
		b.t.Fatalf("no %s to click: %v", selector, err)
	}
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": event, "x": box.X + 5, "y": box.Y + 5, "button": "left", "clickCount": 1}, nil)
	}
}

// follow clicks on what leads to another page, and waits for that.
func (b *browser) follow(selector string) {
	b.t.Helper()
	b.run("window.left = true")
	b.click(selector)
	b.until(`!window.left && document.readyState == "complete"`)
}

func (b *browser) press(key string, code int) {
	b.t.Helper()
	for _, event := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", object{"type": event, "key": key, "windowsVirtualKeyCode": code}, nil)
	}
}

func (b *browser) resize(width int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// portray takes pictures for a person to look at, if -screenshots asks for them.
func (b *browser) portray(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	for _, width := range []int{narrow, wide} {
		b.resize(width)
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			b.screenshot(fmt.Sprintf("%s %d %s.png", name, width, scheme))
		}
	}
}

func (b *browser) prefer(scheme string) {
	b.t.Helper()
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

func (b *browser) screenshot(file string) {
	b.t.Helper()
	var png struct{ Data []byte }
	b.call("Page.captureScreenshot", object{}, &png)
	if err := os.WriteFile(filepath.Join(*screenshots, file), png.Data, 0o600); err != nil {
		b.t.Fatal(err)
	}
}
