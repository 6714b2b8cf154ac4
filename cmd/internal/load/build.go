package load

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
)

// build returns the record and the export data of a package, and keeps nothing else of it.
func (d *driver) build(n *node, contents map[string][]byte) (*analyzer.Record, []byte, error) {
	src := analyzer.Source{
		Fset: d.fset, Sizes: n.TypesSizes, Module: n.modulePath(), Std: n.std, Imports: d.imports(n),
		IgnoredFiles: n.ignoredFiles(),
	}
	var err error
	if src.Files, err = d.parse(n, contents); err != nil {
		return nil, nil, err
	}
	defer func() {
		for _, file := range src.Files {
			d.fset.RemoveFile(d.fset.File(file.Package))
		}
	}()
	if src.Pkg, src.Info, err = d.typeCheck(n, src.Files); err != nil {
		return nil, nil, err
	}
	var exports bytes.Buffer
	if err := gcexportdata.Write(&exports, d.fset, src.Pkg); err != nil {
		return nil, nil, err
	}
	return analyzer.Build(src), exports.Bytes(), nil
}

func (d *driver) parse(n *node, contents map[string][]byte) (files []*ast.File, err error) {
	var errs []error
	for _, name := range n.CompiledGoFiles {
		file, err := parser.ParseFile(d.fset, name, contents[name], parser.ParseComments|parser.SkipObjectResolution)
		files, errs = append(files, file), append(errs, err)
	}
	return files, errors.Join(errs...)
}

func (d *driver) typeCheck(n *node, files []*ast.File) (*types.Package, *types.Info, error) {
	var errs []error
	config := types.Config{
		Importer: importer{d, n}, Sizes: n.TypesSizes, GoVersion: n.goVersion(),
		IgnoreFuncBodies: n.std && analyzer.Opaque(n.PkgPath),
		Error:            func(err error) { errs = append(errs, errors.New(err.Error())) }, // while its file is in the set
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
	}
	pkg, first := config.Check(n.PkgPath, d.fset, files, info)
	if len(errs) == 0 {
		return pkg, info, first
	}
	return nil, nil, errors.Join(errs...)
}

// An importer finds the types of one package's imports.
type importer struct {
	*driver
	from *node
}

func (i importer) Import(path string) (*types.Package, error) {
	if p := i.from.Imports[path]; p != nil {
		return i.nodes[p].types()
	}
	return nil, fmt.Errorf("the go command did not list %q", path)
}

// readExports reads the types of n into those of its dependencies, all of which
// are read first. So they are complete, and no importer sees them change.
func (d *driver) readExports(n *node) (pkg *types.Package, err error) {
	if n.PkgPath == "unsafe" {
		return types.Unsafe, nil
	}
	below := map[string]*types.Package{}
	for p := range packages.Postorder([]*packages.Package{n.Package.Package}) {
		if p == n.Package.Package {
			break
		}
		if below[p.PkgPath], err = d.nodes[p].types(); err != nil {
			return nil, err
		}
	}
	return gcexportdata.Read(bytes.NewReader(n.exports), d.fset, below, n.PkgPath)
}

func (t toolchain) isStandard(p *packages.Package) bool {
	return p.Module == nil && strings.HasPrefix(p.Dir, filepath.Join(t.GOROOT, "src")+string(filepath.Separator))
}

func (n *node) modulePath() string {
	if n.Module == nil {
		return ""
	}
	return n.Module.Path
}

// goVersion returns the version of the language, or "" for the latest.
func (n *node) goVersion() string {
	if n.Module == nil || n.Module.GoVersion == "" {
		return ""
	}
	return "go" + n.Module.GoVersion
}
