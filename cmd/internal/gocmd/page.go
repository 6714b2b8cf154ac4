package gocmd

// This file serves LOCKGRAPH=http=ADDRESS.

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// choosePage links the page where it may be wanted. A test and a run start at once, so
// they need not pay for one that nobody has asked for.
func (in *invocation) choosePage() {
	address, _, _ := overlay.CutSetting(in.env.Getenv("LOCKGRAPH"), "http")
	in.config.Page = in.verb == build || address != ""
	if in.verb == test && in.config.Page && in.line.value("count") == "" {
		in.line.set("count", "1") // A cached result would serve nothing.
	}
}

// keepStatic keeps the page from bringing cgo into a program that has no use for package
// net. With cgo it would need a C library, and lose "all goroutines are asleep".
func (in *invocation) keepStatic(packages []listed) {
	if in.verb == build && !slices.ContainsFunc(packages, func(p listed) bool { return p.ImportPath == "net" }) {
		in.line.set("tags", strings.Join(append(strings.Fields(strings.ReplaceAll(in.line.value("tags"), ",", " ")), "netgo"), ","))
	}
}

// relayAddresses prints where each test binary serves its page, until stop is called.
// Go test would hold the line back until the package had finished.
func (in *invocation) relayAddresses(scratch string) (stop func()) {
	if in.verb != test || !in.config.Page {
		return func() {}
	}
	file, err := os.Create(filepath.Join(scratch, "addresses"))
	if err != nil {
		return func() {} // The binaries then use their standard error.
	}
	in.setenv(overlay.AnnounceVariable, file.Name())
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer file.Close()
		for last := false; !last; _, _ = io.Copy(in.env.Stderr, file) {
			select {
			case <-stopping:
				last = true
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
