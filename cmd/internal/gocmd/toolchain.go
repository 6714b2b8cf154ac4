package gocmd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A toolchain is the Go that the user's go command selects, in go env's words.
type toolchain struct {
	GOROOT, GOVERSION, GOFLAGS, GOCACHE, GOMODCACHE, GOMOD, GOWORK string

	// linked says that GOROOT is our link to a downloaded toolchain.
	linked bool
}

func (in *invocation) findToolchain(ctx context.Context) error {
	args := []string{"env", "-json"}
	if modfile := in.line.value("modfile"); modfile != "" {
		args = append(args, "-modfile="+modfile) // It may ask for another toolchain.
	}
	out, err := in.goOutput(ctx, append(args, "GOROOT", "GOVERSION", "GOFLAGS", "GOCACHE", "GOMODCACHE", "GOMOD", "GOWORK")...)
	if err != nil {
		return err
	}
	t := &in.toolchain
	if err := json.Unmarshal(out, t); err != nil {
		return fmt.Errorf("reading the output of go env: %w", err)
	}
	if !within(t.GOMODCACHE, t.GOROOT) {
		return nil
	}
	if err := t.link(); err != nil {
		return fmt.Errorf("%s lies in the module cache, where go refuses an overlay, and linking to it failed: %w", t.GOVERSION, err)
	}
	in.setenv("GOROOT", t.GOROOT)
	return nil
}

// link moves GOROOT out of the module cache, to a symbolic link. The link stays,
// under a name that does not change, because the build cache depends on it.
func (t *toolchain) link() error {
	if !filepath.IsAbs(t.GOCACHE) {
		return errors.New("GOCACHE is not set")
	}
	sum := sha256.Sum256([]byte(t.GOROOT))
	link := filepath.Join(t.GOCACHE, "lockgraph", fmt.Sprintf("goroot-%x", sum[:6]))
	if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
		return err
	}
	if err := os.Symlink(t.GOROOT, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	t.GOROOT, t.linked = link, true
	return nil
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func (in *invocation) setenv(name, value string) {
	in.env.Environ = append(slices.Clip(in.env.Environ), name+"="+value)
}

func (in *invocation) goCommand(ctx context.Context, args ...string) *exec.Cmd {
	name := "go"
	if in.toolchain.linked {
		// The go on PATH would switch to the toolchain, and reset GOROOT.
		name = filepath.Join(in.toolchain.GOROOT, "bin", "go")
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = in.env.Dir, append(slices.Clip(in.env.Environ), "PWD="+in.env.Dir)
	return cmd
}

func (in *invocation) goOutput(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := in.goCommand(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return out, nil
}
