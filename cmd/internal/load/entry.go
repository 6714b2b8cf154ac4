package load

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cache"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

func openCache(env *cli.Env) cache.Cache {
	switch dir := env.Getenv("LOCKGRAPH_CACHE"); dir {
	case "off":
	case "":
		if dir, err := os.UserCacheDir(); err == nil {
			return cache.Open(filepath.Join(dir, "lockgraph"))
		}
	default:
		return cache.Open(env.Abs(dir))
	}
	return cache.Cache{}
}

// A toolchain is this program, and the Go whose packages it reads.
type toolchain struct {
	GOROOT, GOVERSION, GOOS, GOARCH string

	tool cache.Key
}

func findToolchain(ctx context.Context, env *cli.Env) (t toolchain, err error) {
	said, err := goCommand(ctx, env, "env", "-json", "GOROOT", "GOVERSION", "GOOS", "GOARCH")
	if err == nil {
		err = json.Unmarshal(said, &t)
	}
	if err == nil {
		t.tool, err = cache.Executable()
	}
	return t, err
}

// read returns the content of each file that a record depends on. The record is
// built from these very bytes, so an edit during the run cannot spoil the cache.
func (n *node) read() (map[string][]byte, error) {
	contents := map[string][]byte{}
	n.digests = map[string][sha256.Size]byte{}
	for _, file := range slices.Concat(n.CompiledGoFiles, n.ignoredFiles()) {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		contents[file], n.digests[file] = content, sha256.Sum256(content)
	}
	return contents, nil
}

// ignoredFiles returns the Go files that build tags leave out. They matter only
// to fixes, which the standard library does not get.
func (n *node) ignoredFiles() []string {
	return slices.DeleteFunc(slices.Clone(n.IgnoredFiles), func(file string) bool { return n.std || filepath.Ext(file) != ".go" })
}

// keyOf hashes all that goes into a record. Build tags and other settings of the
// go command count through the files that they choose; flags do not go in at all.
func (d *driver) keyOf(n *node) cache.Key {
	h := sha256.New()
	fmt.Fprintf(h, "%q\n%q %v %q %q\n", d.toolchain, n.PkgPath, n.std, n.modulePath(), n.goVersion())
	for _, files := range [][]string{n.CompiledGoFiles, n.ignoredFiles()} {
		for _, file := range files {
			fmt.Fprintf(h, "file %q %x\n", file, n.digests[file])
		}
		fmt.Fprintln(h)
	}
	for _, path := range slices.Sorted(maps.Keys(n.Imports)) {
		fmt.Fprintf(h, "import %q %x\n", path, d.nodes[n.Imports[path]].key)
	}
	return cache.Key(h.Sum(nil))
}

// encode returns a cache entry: the length of the export data, that data, and the record.
func encode(record *analyzer.Record, exports []byte) []byte {
	return slices.Concat(binary.AppendUvarint(nil, uint64(len(exports))), exports, record.Encode())
}

// decode trusts the entry, which this same executable has written.
func (d *driver) decode(n *node, entry []byte) (err error) {
	length, start := binary.Uvarint(entry)
	n.exports = entry[start:][:length]
	n.Record, err = analyzer.Decode(entry[start:][length:], d.imports(n))
	return err
}
