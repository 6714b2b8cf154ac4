package gocmd

import (
	"os"
	"path/filepath"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// suppressName is the file of suppressions that is used unless another is named.
const suppressName = ".lockgraph-suppress"

// readSettings moves the settings that name files from LOCKGRAPH into the
// overlay. A test runs in another directory than the user's, and go test
// notices a changed binary where it would not notice a changed file.
func (in *invocation) readSettings(user *cli.Env) {
	in.config.SuppressFile = in.defaultSuppressFile()
	list := user.Getenv("LOCKGRAPH")
	cutPath := func(name string) (path string, found bool) {
		if path, list, found = overlay.CutSetting(list, name); path != "" {
			path = user.Abs(path)
		}
		return path, found
	}
	if path, found := cutPath("suppress"); found {
		in.config.SuppressFile = path
	}
	if path, found := cutPath("graphdir"); found {
		in.setGraphDir(path)
	}
	if user.Getenv("LOCKGRAPH") != "" {
		in.setenv("LOCKGRAPH", list)
	}
}

func (in *invocation) setGraphDir(dir string) {
	if in.verb == build {
		return // The binary reads the setting where it runs.
	}
	in.config.GraphDir = dir
	if in.verb == test && dir != "" && in.line.value("count") == "" {
		in.line.set("count", "1") // A cached result would write no graph.
	}
}

// defaultSuppressFile looks from the working directory up to the root of the
// module or workspace.
func (in *invocation) defaultSuppressFile() string {
	inProject := func(dir string) bool {
		return within(filepath.Dir(in.toolchain.GOMOD), dir) && in.toolchain.GOMOD != os.DevNull ||
			within(filepath.Dir(in.toolchain.GOWORK), dir)
	}
	for dir := in.env.Dir; ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, suppressName)
		if _, err := os.Stat(file); err == nil {
			return file
		}
		if parent := filepath.Dir(dir); parent == dir || !inProject(parent) {
			return ""
		}
	}
}
