// Package load finds the packages that a command line names, and runs the
// analyzer on them and on all that they import.
package load

import (
	"context"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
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

// packages returns the type-checked packages that patterns name, so chosen
// that each file is in exactly one.
func (o *Options) packages(ctx context.Context, env *cli.Env, patterns []string, progress *progress) ([]*packages.Package, error) {
	if err := o.checkWildcards(ctx, env, patterns); err != nil {
		return nil, err
	}
	config := o.config(ctx, env, packages.LoadAllSyntax|packages.NeedModule|packages.NeedForTest)
	config.ParseFile = func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
		progress.step()
		return parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
	}
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, goCommandError(err)
	}
	if len(loaded) == 0 {
		return nil, o.noMatch(ctx, env, patterns)
	}
	roots := withoutTestTwins(loaded)
	if len(roots) == 0 {
		return nil, fmt.Errorf("%q has nothing to check: only test files, which -test=false leaves out, or no source", strings.Join(patterns, " "))
	}
	return roots, compileErrors(env, roots)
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

// withoutTestTwins chooses packages as go vet does: one with tests stands in
// for the same without them, and generated test mains are dropped.
func withoutTestTwins(loaded []*packages.Package) []*packages.Package {
	drop := make(map[string]bool) // by package ID
	for _, p := range loaded {
		if p.ForTest != "" {
			drop[p.ForTest+".test"] = true
			drop[p.PkgPath] = true
		}
	}
	return slices.DeleteFunc(loaded, func(p *packages.Package) bool {
		return drop[p.ID] || len(p.Syntax) == 0 && len(p.Errors) == 0
	})
}
