package load

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cache"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// A driver gets the record of each package from the cache, or else builds it.
type driver struct {
	toolchain
	env      *cli.Env
	cache    cache.Cache
	fset     *token.FileSet
	nodes    map[*packages.Package]*node
	slots    chan struct{} // a package holds one while its syntax and SSA are in memory
	progress *cli.Progress
	// done counts the packages that have been analyzed, of total.
	done  atomic.Int64
	total int
}

// A node is the work on one package. Its fields are set once done has returned.
type node struct {
	Package // without a record if it, or an import, does not compile
	done    func()
	std     bool
	key     cache.Key
	tainted bool   // its analysis, or that of an import, broke off: nothing of it is cached
	exports []byte // its types, for importers

	// types reads exports. Importers never share the package that the type
	// checker made, which holds the scopes of all its functions.
	types func() (*types.Package, error)
}

func newDriver(ctx context.Context, env *cli.Env, roots []root) (*driver, error) {
	tools, err := findToolchain(ctx, env)
	d := &driver{
		toolchain: tools, env: env, cache: openCache(env), fset: token.NewFileSet(),
		nodes: map[*packages.Package]*node{}, slots: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	for p := range packages.Postorder(variants(roots)) {
		n := &node{Package: Package{Package: p}, std: tools.isStandard(p)}
		n.done = sync.OnceFunc(func() { d.visit(n) })
		n.types = sync.OnceValues(func() (*types.Package, error) { return d.readExports(n) })
		d.nodes[p] = n
	}
	d.progress, d.total = env.Progress(), len(slices.Collect(packages.Postorder(preferred(roots))))
	return d, err
}

func (d *driver) run(roots []root) *Program {
	var all sync.WaitGroup
	for _, variants := range roots {
		all.Go(func() { d.choose(variants) })
	}
	all.Wait()
	program, failures := new(Program), []error{d.compileErrors(roots)}
	for p := range packages.Postorder(variants(roots)) {
		if n := d.nodes[p]; n.Record != nil {
			pkg := n.Package // a copy lets go of the driver, and its types
			program.Packages = append(program.Packages, &pkg)
			if n.Record.Failure != "" {
				failures = append(failures, errors.New(n.Record.Failure))
			}
		}
	}
	program.Incomplete = errors.Join(failures...)
	return program
}

// choose makes a root of the first variant that compiles.
func (d *driver) choose(variants root) {
	for _, p := range variants {
		n := d.nodes[p]
		if n.done(); n.Record != nil {
			n.Root = true
			return
		}
	}
}

func (d *driver) visit(n *node) {
	defer func() { d.progress.Show(fmt.Sprintf("packages analyzed: %d of %d", d.done.Add(1), d.total)) }()
	if !d.visitImports(n) || len(n.Errors) > 0 || n.PkgPath == "unsafe" {
		return
	}
	d.slots <- struct{}{}
	defer func() { <-d.slots }()
	if err := d.load(n); err != nil {
		n.Errors = append(n.Errors, errorsOf(err)...)
	}
}

// visitImports reports whether all of them compile.
func (d *driver) visitImports(n *node) (ok bool) {
	var imports sync.WaitGroup
	for _, p := range n.Imports {
		imports.Go(d.nodes[p].done)
	}
	imports.Wait()
	for _, p := range n.Imports {
		if d.nodes[p].Record == nil && p.PkgPath != "unsafe" {
			return false
		}
		n.tainted = n.tainted || d.nodes[p].tainted
	}
	return true
}

func (d *driver) load(n *node) error {
	contents, err := n.read()
	if err != nil {
		return err
	}
	n.key = d.keyOf(n)
	if entry, ok := d.cache.Get(n.key); ok && d.decode(n, entry) == nil {
		return nil
	}
	record, exports, err := d.build(n, contents)
	if err != nil {
		return err
	}
	if record.Failure != "" {
		n.Record, n.exports, n.tainted = record, exports, true
		return nil
	}
	entry := encode(record, exports)
	if !n.tainted {
		d.cache.Put(n.key, entry)
	}
	// A decoded record is smaller, and makes the first run just like the next.
	if err := d.decode(n, entry); err != nil {
		return fmt.Errorf("internal error: the record of %s cannot be read back: %w", n.ID, err)
	}
	return nil
}

func (d *driver) imports(n *node) (records []*analyzer.Record) {
	for _, p := range n.Imports {
		if r := d.nodes[p].Record; r != nil {
			records = append(records, r)
		}
	}
	return records
}
