package load

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// A Program is the analyzed packages of one command line.
type Program struct {
	// Packages holds the named packages and all that they import, each after
	// its imports. A package with tests may be here twice, with and without
	// its test files; at most one of the two is a root.
	Packages []*Package

	// Incomplete says why some packages are missing, or are analyzed only in
	// part. A command reports on the others, and then fails with it.
	Incomplete error
}

// A Package is what the go command lists of a package, and its record.
type Package struct {
	*packages.Package
	Root   bool // named by a pattern; each file is in at most one root
	Record *analyzer.Record

	digests map[string][sha256.Size]byte // of the files that Record was built from
}

// Load returns the records of the packages that patterns name, "." if there are
// none, and of their imports. It fails if a pattern matches nothing, or none of
// the named packages compiles. On a terminal, a long run shows its progress.
func (o *Options) Load(ctx context.Context, env *cli.Env, patterns []string) (*Program, error) {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	roots, err := o.list(ctx, env, patterns)
	if err != nil {
		return nil, err
	}
	d, err := newDriver(ctx, env, roots)
	if err != nil {
		return nil, err
	}
	defer d.cache.Trim()
	defer d.progress.Erase()
	program := d.run(roots)
	if len(program.Roots()) == 0 {
		return nil, program.Incomplete
	}
	return program, nil
}

// Roots returns the records of the packages that the patterns named.
func (p *Program) Roots() []*analyzer.Record {
	var records []*analyzer.Record
	for _, pkg := range p.Packages {
		if pkg.Root {
			records = append(records, pkg.Record)
		}
	}
	return records
}

// Editable returns the package of a file that a command may change, or nil. As
// with go vet -fix, code that is not the user's stays as it is.
func (p *Program) Editable(file string) *Package {
	for _, pkg := range p.Packages {
		if _, has := pkg.digests[file]; has && pkg.Root && pkg.IsUsers() {
			return pkg
		}
	}
	return nil
}

// IsUsers reports whether the package is of a main module.
func (p *Package) IsUsers() bool { return p.Module != nil && p.Module.Main }

// ReadFile returns the content of one of the package's files, which offsets in
// its record refer to. It fails if the file has changed since.
func (p *Package) ReadFile(file string) ([]byte, error) {
	content, err := os.ReadFile(file)
	if err == nil && sha256.Sum256(content) != p.digests[file] {
		return nil, fmt.Errorf("%s has changed since it was analyzed", file)
	}
	return content, err
}
