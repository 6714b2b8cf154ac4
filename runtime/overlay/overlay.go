// Package overlay puts the tracker under sync.Mutex and sync.RWMutex themselves,
// through the go command's -overlay flag. It is what "lockgraph test", "run"
// and "build" are made of.
//
// The overlay patches a few files of the toolchain's own standard library, by
// their syntax, and adds the tracker to it as package debug/lockgraph. Nothing
// in GOROOT or in the user's module is written to.
package overlay

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/settings"
	"github.com/lockgraph/lockgraph/runtime/internal/spell"
	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
)

// A Config describes one build. Its paths are absolute.
type Config struct {
	// GOROOT is the toolchain to patch. The go command refuses an overlay of
	// one in the module cache, so give it, and this field, a link to that.
	GOROOT string
	// GoVersion names the toolchain in errors.
	GoVersion string
	// Replace is another overlay that applies to the build. Files are read through it.
	Replace map[string]string

	// Test makes a deadlock, a cycle or a reread fail the process.
	Test bool
	// Page links the debug endpoint, and package net/http with it, for LOCKGRAPH=http=ADDRESS.
	Page bool
	// Points adds the scheduling points, at which a test binary follows a [Plan].
	Points bool
	// MainFiles names a new file in each main package, through which it links
	// the tracker. Test binaries need none.
	MainFiles []string
	// SuppressFile, if set, is a file of known reports, for the binary to carry.
	SuppressFile string
	// GraphDir, if set, is where the binary writes its graph unless LOCKGRAPH says otherwise.
	GraphDir string
	// Sources lists the files that the binary will not find when it has a lock
	// to name, so that it carries their names. It maps the name that a stack
	// gives a file to the file's path.
	Sources map[string]string
}

// CutSetting returns the value of one setting in a list such as LOCKGRAPH holds,
// and the list without it, for a setting that is to be built into a [Config].
func CutSetting(list, name string) (value, rest string, found bool) { return settings.Cut(list, name) }

// Write writes the overlay's files into dir. It returns the Replace field of a
// file for the go command's -overlay flag, to be laid over c.Replace. It refuses
// a toolchain whose source it does not recognise.
func Write(dir string, c Config) (replace map[string]string, err error) {
	files, err := c.standardLibrary()
	if err != nil {
		return nil, err
	}
	for _, path := range c.MainFiles {
		files[path] = []byte("package main\n\nimport _ " + strconv.Quote(c.rootPackage()) + "\n")
	}
	replace = map[string]string{}
	dirs := map[string]string{}
	for path, src := range files {
		// The cover tool puts a file's base name in the profile, so that is kept.
		from, name := filepath.Split(path)
		if dirs[from] == "" {
			dirs[from] = filepath.Join(dir, strconv.Itoa(len(dirs)))
			if err := os.Mkdir(dirs[from], 0o777); err != nil {
				return nil, err
			}
		}
		replace[path] = filepath.Join(dirs[from], name)
		if err := writeDated(replace[path], src); err != nil {
			return nil, err
		}
	}
	return replace, nil
}

// writeDated writes a file with a date in the past that depends only on its
// content. The go command indexes a package by its files' sizes and dates; given
// a fresh file, it would parse all of runtime and syscall again on every run.
func writeDated(path string, src []byte) error {
	if err := os.WriteFile(path, src, 0o666); err != nil {
		return err
	}
	const span = 16 * 365 * 24 * time.Hour
	sum := sha256.Sum256(src)
	offset := time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(span))
	return os.Chtimes(path, time.Time{}, time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC).Add(offset))
}

// standardLibrary returns the files that are patched or added in GOROOT.
func (c Config) standardLibrary() (map[string][]byte, error) {
	added, err := addedFiles()
	if err != nil {
		return nil, err
	}
	if !c.Page {
		maps.DeleteFunc(added, isForPage)
	}
	if added[hostPath+"/config.go"], err = c.agentConfig(); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, src := range added {
		files[c.inGOROOT(name)] = src
	}
	// Parsing is most of what the command adds to a cached build.
	chosen := c.recipes()
	names := slices.Sorted(maps.Keys(chosen))
	results, errs := make([][]byte, len(names)), make([]error, len(names))
	var parsing sync.WaitGroup
	for i, name := range names {
		parsing.Go(func() { results[i], errs[i] = c.patchFile(name, chosen[name]) })
	}
	parsing.Wait()
	for i, name := range names {
		files[c.inGOROOT(name)] = results[i]
	}
	return files, cmp.Or(errs...)
}

// recipes returns those for each file. A scheduling point comes before the tracker's hook.
func (c Config) recipes() map[string][]recipe {
	chosen := map[string][]recipe{}
	if c.Points {
		for name, r := range pointRecipes {
			chosen[name] = []recipe{r}
		}
	}
	for name, r := range recipes {
		chosen[name] = append(chosen[name], r)
	}
	return chosen
}

func (c Config) patchFile(name string, recipes []recipe) ([]byte, error) {
	src, err := c.read(c.inGOROOT(name))
	if err == nil {
		src, err = patched(src, recipes...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s has a %s that this lockgraph does not recognise: %w; upgrade lockgraph, or use Go 1.26 or 1.27", c.GoVersion, name, err)
	}
	return src, nil
}

func (c Config) inGOROOT(name string) string {
	return filepath.Join(c.GOROOT, "src", filepath.FromSlash(name))
}

func (c Config) read(path string) ([]byte, error) {
	return os.ReadFile(cmp.Or(c.Replace[path], path))
}

// agentConfig generates the file that differs from build to build. It lies in a
// package that only main imports, so that a change recompiles next to nothing.
func (c Config) agentConfig() ([]byte, error) {
	var suppressions string
	if c.SuppressFile != "" {
		var err error
		if suppressions, err = suppress.ReadFile(c.SuppressFile); err != nil {
			return nil, err
		}
	}
	stdDirs, err := c.stdDirs()
	const file = `package lockgraph

import "%s/internal/agent"

var config = agent.Config{Test: %t, Suppressions: %q, GraphDir: %q, Names: %q, StdDirs: %#v}
`
	return fmt.Appendf(nil, file, hostPath, c.Test, suppressions, c.GraphDir, c.names(), stdDirs), err
}

func (c Config) stdDirs() ([]string, error) {
	var dirs []string
	entries, err := os.ReadDir(c.inGOROOT("."))
	for _, e := range entries {
		if e.IsDir() && e.Name() != "cmd" {
			dirs = append(dirs, e.Name())
		}
	}
	return dirs, err
}

func (c Config) names() spell.Table {
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.Sources)) {
		src, _ := c.read(c.Sources[name]) // The compiler will name a file that it cannot read.
		table.WriteString(string(spell.NewTable(name, src)))
	}
	return spell.Table(table.String())
}
