// Package install tests that the module can be installed and imported from
// outside its checkout. It publishes the working tree on the local disk, and
// takes other modules from the module cache, so it needs no network.
package install

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	modulePath = "github.com/lockgraph/lockgraph"
	command    = modulePath + "/cmd/lockgraph"
	checkout   = "../.."
)

func TestInstall(t *testing.T) {
	shell{t: t, dir: checkout}.run(0, "", "go", "mod", "download")
	downloads := filepath.Join(strings.TrimSpace(shell{t: t}.run(0, "", "go", "env", "GOMODCACHE")), "cache", "download")
	env := []string{"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw", "GOSUMDB=off", "GOWORK=off", "GOPRIVATE=", "GONOPROXY="}

	t.Run("file proxy", func(t *testing.T) {
		proxy := publishZip(t, "v0.1.0")
		useAsNewUser(t, "v0.1.0", append(env, "GOPROXY="+fileURL(proxy)+","+fileURL(downloads)))
	})
	t.Run("git URL", func(t *testing.T) {
		repository := publishGit(t, "v0.2.0")
		useAsNewUser(t, "v0.2.0", append(env, "GOPROXY="+fileURL(downloads), "GONOPROXY="+modulePath,
			"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url."+fileURL(repository)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath))
	})
}

func useAsNewUser(t *testing.T, version string, env []string) {
	bin := t.TempDir()
	sh := shell{t, filepath.Join(t.TempDir(), "my project"), append(env, "GOBIN="+bin)}
	must(t, os.CopyFS(sh.dir, os.DirFS("testdata")))
	sh.run(0, "", "go", "mod", "init", "example.com/user")

	sh.run(0, "", "go", "install", command+"@latest")
	lockgraph := filepath.Join(bin, "lockgraph")
	sh.run(0, "lockgraph "+version+" ", lockgraph, "version")
	sh.run(1, "hang_test.go:18:2: relock: ", lockgraph, "check", "./hang")
	sh.run(1, "lockgraph: deadlock: ", lockgraph, "test", "-timeout=5m", "./hang")
	dump := sh.run(1, "test timed out", "go", "test", "-timeout=2s", "./hang")
	must(t, os.WriteFile(filepath.Join(sh.dir, "dump.txt"), []byte(dump), 0o666))
	sh.run(1, "hang_test.go:16", lockgraph, "explain", "dump.txt", "./hang")

	sh.run(0, "", "go", "get", "-tool", command+"@"+version)
	tool := strings.TrimSpace(sh.run(0, "", "go", "tool", "-n", "lockgraph"))
	sh.run(1, "relock: ", "go", "vet", "-vettool="+tool, "./hang")
	sh.run(1, ": relock: ", "go", "tool", "lockgraph", "check", "./hang")

	sh.run(0, "", "go", "get", "./libraries")
	sh.run(0, "digraph", "go", "run", "./libraries")
}

// moduleZip returns the working tree as the go command would package it.
func moduleZip(t *testing.T, version string) []byte {
	var b bytes.Buffer
	must(t, zip.CreateFromDir(&b, module.Version{Path: modulePath, Version: version}, checkout))
	return b.Bytes()
}

// publishZip returns the directory of a module proxy that serves version.
func publishZip(t *testing.T, version string) string {
	proxy := t.TempDir()
	dir := filepath.Join(proxy, modulePath, "@v")
	must(t, os.MkdirAll(dir, 0o777))
	goMod, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	must(t, err)
	for name, content := range map[string][]byte{
		"list":            []byte(version + "\n"),
		version + ".info": []byte(`{"Version":"` + version + `"}`),
		version + ".mod":  goMod,
		version + ".zip":  moduleZip(t, version),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	return proxy
}

// publishGit returns a repository with the working tree, tagged as version.
func publishGit(t *testing.T, version string) string {
	tree, err := filepath.Abs(checkout)
	must(t, err)
	repository := t.TempDir()
	sh := shell{t, tree, []string{"GIT_DIR=" + repository, "GIT_CONFIG_GLOBAL=" + os.DevNull}}
	sh.run(0, "", "git", "init", "--bare")
	sh.env = append(sh.env, "GIT_WORK_TREE="+tree)
	sh.run(0, "", "git", "add", ".")
	sh.run(0, "", "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Release")
	sh.run(0, "", "git", "tag", version)
	return repository
}

func fileURL(dir string) string { return "file://" + filepath.ToSlash(dir) }

type shell struct {
	t   *testing.T
	dir string
	env []string
}

// run runs a command, and wants its exit status and a part of its output.
func (sh shell) run(status int, part, name string, args ...string) string {
	sh.t.Helper()
	cmd := exec.CommandContext(sh.t.Context(), name, args...)
	cmd.Dir = sh.dir
	cmd.Env = append(cmd.Environ(), sh.env...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(sh.t, err)
	}
	if got := cmd.ProcessState.ExitCode(); got != status || !strings.Contains(string(out), part) {
		sh.t.Fatalf("%s: got status %d, want %d and %q in:\n%s", cmd, got, status, part, out)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
