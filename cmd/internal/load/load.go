// Package load is the commands' driver: it finds the packages that a command
// line names, and gets the record of each and of all that they import.
//
// It asks the go command for file names only, so nothing is compiled. Then, for
// each package after its imports:
//
//	key = hash(this executable, Go's version and target, the files, the imports' keys)
//	hit:  decode the record
//	miss: type-check against the imports' export data, build the record, store both
//
// So after an edit to package store, only store and its importers are parsed
// again, and at any time only as many packages as there are CPUs have syntax in
// memory.
package load

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// Options say which files of a package count. The zero value leaves out tests.
type Options struct {
	Tags  string // build tags, as for go build
	Tests bool
}

// Flags declares -tags and -test, and returns the options that they set.
func Flags(flags *flag.FlagSet) *Options {
	o := new(Options)
	flags.StringVar(&o.Tags, "tags", "", "comma-separated `list` of build tags")
	flags.BoolVar(&o.Tests, "test", true, "include test files; -test=false leaves them out")
	return o
}

func (o *Options) config(ctx context.Context, env *cli.Env, mode packages.LoadMode) *packages.Config {
	config := &packages.Config{Context: ctx, Mode: mode, Dir: env.Dir, Env: env.Environ, Tests: o.Tests}
	if o.Tags != "" {
		config.BuildFlags = []string{"-tags=" + o.Tags}
	}
	return config
}

const metadata = packages.NeedName | packages.NeedFiles | packages.NeedCompiledGoFiles | packages.NeedImports |
	packages.NeedDeps | packages.NeedModule | packages.NeedForTest | packages.NeedTypesSizes

// list returns the packages that patterns name.
func (o *Options) list(ctx context.Context, env *cli.Env, patterns []string) ([]root, error) {
	if err := o.checkWildcards(ctx, env, patterns); err != nil {
		return nil, err
	}
	listed, err := packages.Load(o.config(ctx, env, metadata), patterns...)
	if err != nil {
		return nil, goCommandError(err)
	}
	if len(listed) == 0 {
		return nil, o.noMatch(ctx, env, patterns)
	}
	roots := rootsOf(listed)
	if len(roots) == 0 {
		return nil, fmt.Errorf("%q has nothing to check: only test files, which -test=false leaves out, or no source", strings.Join(patterns, " "))
	}
	return roots, nil
}

// checkWildcards fails if one of several patterns matches nothing, about
// which the go command only warns.
func (o *Options) checkWildcards(ctx context.Context, env *cli.Env, patterns []string) error {
	for _, pattern := range patterns {
		if len(patterns) == 1 || !strings.Contains(pattern, "...") {
			continue
		}
		matched, err := packages.Load(o.config(ctx, env, packages.NeedName), pattern)
		if err != nil {
			return goCommandError(err)
		}
		if len(matched) == 0 {
			return o.noMatch(ctx, env, []string{pattern})
		}
	}
	return nil
}

// A root is the variants of a named package. As under go vet, the one with its
// tests stands in for the one without, which follows in case they do not compile.
type root []*packages.Package

// rootsOf leaves out generated test mains, and packages without source.
func rootsOf(listed []*packages.Package) (roots []root) {
	byID, skip := map[string]*packages.Package{}, map[string]bool{}
	for _, p := range listed {
		if len(p.CompiledGoFiles)+len(p.Errors) > 0 {
			byID[p.ID] = p
		}
		if p.ForTest != "" {
			skip[p.ForTest+".test"], skip[p.PkgPath] = true, true
		}
	}
	for _, p := range listed {
		if byID[p.ID] == nil || skip[p.ID] {
			continue
		}
		if plain := byID[p.PkgPath]; plain != nil && plain != p {
			roots = append(roots, root{p, plain})
		} else {
			roots = append(roots, root{p})
		}
	}
	return roots
}

func variants(roots []root) []*packages.Package { return slices.Concat(roots...) }

func preferred(roots []root) (first []*packages.Package) {
	for _, r := range roots {
		first = append(first, r[0])
	}
	return first
}
