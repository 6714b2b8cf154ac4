package lockhttp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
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

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path := demotest.Need(t, "chromium", "chromium-browser", "google-chrome")
	if runtime.GOOS == "windows" {
		t.Skip("skipping: a child cannot inherit the browser's pipes here")
	}
	b := &browser{t: t}
	b.start(path)
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	b.call("Emulation.setDeviceMetricsOverride", object{"width": 1200, "height": 746, "deviceScaleFactor": 1, "mobile": false}, nil)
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
	if err != nil {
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

// text returns the value of a JavaScript expression, as a string.
func (b *browser) text(expression string) string {
	b.t.Helper()
	var answer struct {
		Result struct{ Value, Description string }
	}
	b.call("Runtime.evaluate", object{"expression": "String(" + expression + ")"}, &answer)
	return answer.Result.Value + answer.Result.Description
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
	var box struct{ X, Y float64 }
	if err := json.Unmarshal([]byte(b.text(fmt.Sprintf("JSON.stringify(document.querySelector(%q).getBoundingClientRect())", selector))), &box); err != nil {
		b.t.Fatalf("no %s to click: %v", selector, err)
	}
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": event, "x": box.X + 5, "y": box.Y + 5, "button": "left", "clickCount": 1}, nil)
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
	if err := os.WriteFile(file, png.Data, 0o600); err != nil {
		b.t.Fatal(err)
	}
}
