package gocmd

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// suppressName is the file of suppressions that is used unless another is named.
const suppressName = ".lockgraph-suppress"

// readSettings moves the settings that name files from LOCKGRAPH into the
// overlay. A test runs in another directory than the user's, and go test
// notices a changed binary where it would not notice a changed file.
func (in *invocation) readSettings(user *cli.Env) {
	in.config.SuppressFile = in.defaultSuppressFile()
	var others []string
	for setting := range strings.SplitSeq(user.Getenv("LOCKGRAPH"), ",") {
		key, path, _ := strings.Cut(setting, "=")
		if path = strings.TrimSpace(path); path != "" {
			path = user.Abs(path)
		}
		switch strings.TrimSpace(key) {
		case "suppress":
			in.config.SuppressFile = path
		case "graphdir":
			in.setGraphDir(path)
		default:
			others = append(others, setting)
		}
	}
	if user.Getenv("LOCKGRAPH") != "" {
		in.setenv("LOCKGRAPH", strings.Join(others, ","))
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
