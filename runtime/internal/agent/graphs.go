package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A server is as likely to be killed as to exit, so its graph is also saved as
// it grows: at most this often, and in at most a tenth of the time.
const saveEvery = time.Second

// A graphWriter keeps the process's file in the graph directory up to date.
type graphWriter struct {
	dir     string // none if empty
	reports atomic.Uint64

	mu   sys.VisibleMutex
	path string
	// failed says that the user has been told of an error.
	failed bool
}

func (a *Agent) startGraphs() {
	if a.graphs.dir == "" {
		return
	}
	// Process ids repeat, in containers above all, so the name has the time too.
	program := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	name := fmt.Sprintf("%s-%d-%s.json", program, os.Getpid(), strconv.FormatInt(time.Now().UnixMicro(), 36))
	a.graphs.path = filepath.Join(a.graphs.dir, name)
	time.AfterFunc(saveEvery, func() { a.keepGraph(^uint64(0)) })
}

// keepGraph saves the graph unless it is as it was, and sets its own next turn.
func (a *Agent) keepGraph(saved uint64) {
	start, now := time.Now(), a.tracker.Shape()+a.graphs.reports.Load()
	if now != saved {
		a.saveGraph()
	}
	time.AfterFunc(max(saveEvery, 10*time.Since(start)), func() { a.keepGraph(now) })
}

func (a *Agent) saveGraph() {
	w := &a.graphs
	if w.path == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := a.writeGraph(w.path); err != nil && !w.failed {
		w.failed = true
		a.warn("cannot write the graph: %v", err)
	}
}

// writeGraph replaces the file whole, so that a reader never sees half of it.
func (a *Agent) writeGraph(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	if err := os.WriteFile(draft, append(a.tracker.Snapshot(true), '\n'), 0o666); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
