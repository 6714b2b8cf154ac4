package check

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
)

// A scope is what one run examined. It tells a baseline's entry whose finding
// is cured from one that the run had no chance to meet.
type scope struct {
	config  analyzer.Config
	dirs    map[string]string // of the named packages, by import path
	read    map[string]bool   // their files
	modules map[string]string // directories, by module path
	partial bool              // some package of those modules may not be named
}

func newScope(env *cli.Env, config analyzer.Config, program *load.Program, patterns []string) *scope {
	s := &scope{config: config, dirs: map[string]string{}, read: map[string]bool{}, modules: map[string]string{}}
	s.partial = program.Incomplete != nil
	for _, p := range program.Packages {
		if !p.Root {
			continue
		}
		s.dirs[cmp.Or(p.ForTest, p.PkgPath)] = p.Dir
		for _, file := range p.GoFiles {
			s.read[file] = true
		}
		if p.Module != nil {
			s.modules[p.Module.Path] = p.Module.Dir
			s.partial = s.partial || !slices.ContainsFunc(patterns, func(pattern string) bool { return namesAll(env, pattern, p.Module) })
		}
	}
	return s
}

func namesAll(env *cli.Env, pattern string, module *packages.Module) bool {
	tree, wild := strings.CutSuffix(pattern, "/...")
	below, err := filepath.Rel(env.Abs(tree), module.Dir)
	return pattern == "all" || pattern == "work" || wild && (tree == module.Path || err == nil && filepath.IsLocal(below))
}

// covers reports whether the run would have met the entry's finding, were it still there.
func (s *scope) covers(e baseline.Entry) bool {
	dir, named := s.dirs[e.Package]
	if !named {
		return s.deleted(e.Package)
	}
	if !s.config.Runs(e.Check) || e.Strict && !s.config.Strict {
		return false
	}
	// The other side of a cycle may be in any package.
	elsewhere := s.partial && e.Check == analyzer.Cycle
	return !slices.ContainsFunc(goFiles(dir), func(file string) bool {
		if s.read[file] && !elsewhere {
			return false
		}
		content, err := os.ReadFile(file)
		return err != nil || e.StandsIn(string(content))
	})
}

// deleted reports whether a package belongs to a module of this run, and has no source there.
func (s *scope) deleted(path string) (deleted bool) {
	for module, dir := range s.modules {
		if below, ok := strings.CutPrefix(path+"/", module+"/"); ok {
			if len(goFiles(filepath.Join(dir, below))) > 0 {
				return false
			}
			deleted = true
		}
	}
	return deleted
}

func goFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(dir) // a directory that is gone has none
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".go" {
			files = append(files, filepath.Join(dir, e.Name()))
		}
	}
	return files
}
