package known_test

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

func TestCallsIntoLibraries(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/calls.go")
	if err != nil {
		t.Fatal(err)
	}
	r := buildtest.Build(t, map[string]string{"calls.go": string(source)})[0]
	found := map[string]check.Certainty{}
	for _, f := range buildtest.Faults(r) {
		found[f.Func] = f.Certainty
	}
	for _, f := range r.Funcs.All() {
		if name := f.At.Func; strings.Contains(name, "BUG") && found[name] != check.Likely || !strings.Contains(name, "BUG") && found[name] != "" {
			t.Errorf("%s has the finding %q", name, found[name])
		}
	}
}

// A description of a function that does not exist, or of a parameter or field
// that it lacks, would silently describe nothing.
func TestDescriptionsFitTheSource(t *testing.T) {
	t.Parallel()
	described := known.Described()
	pkgs := map[string]*types.Package{}
	for id := range described {
		pkgs[id.Type.Pkg] = nil
	}
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, slices.Collect(maps.Keys(pkgs))...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the libraries: ", err)
	}
	for _, p := range loaded {
		pkgs[p.PkgPath] = p.Types
	}
	for id, values := range described {
		params, exists := parameters(pkgs[id.Type.Pkg], id)
		if !exists {
			t.Errorf("there is no %v", id)
		}
		for _, v := range values {
			if root := v.Path.Root(); exists && root.Kind == ident.Param && (root.Index >= len(params) || !hasField(params[root.Index], v.Path)) {
				t.Errorf("%v has no %s", id, v.Path.Spell(fmt.Sprint("parameter ", root.Index)))
			}
		}
	}
}

// parameters returns the types of the receiver and the parameters.
func parameters(pkg *types.Package, id summary.FuncID) (params []types.Type, exists bool) {
	obj := pkg.Scope().Lookup(cmp.Or(id.Type.Name, id.Name))
	if obj != nil && id.Type.Name != "" {
		params = append(params, obj.Type())
		obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, pkg, id.Name)
	}
	fn, exists := obj.(*types.Func)
	for i := 0; exists && i < fn.Signature().Params().Len(); i++ {
		params = append(params, fn.Signature().Params().At(i).Type())
	}
	return params, exists
}

// hasField reports whether the first step of path, if it is to a field, is one of t's.
func hasField(t types.Type, path ident.Path) bool {
	step := path.Prefix(1).Last()
	if step.Kind != ident.Down || step == ident.LockerStep {
		return true
	}
	for i := range t.Underlying().(*types.Struct).NumFields() {
		if field, _ := ident.FieldOf(t, i); field == step.Field() {
			return true
		}
	}
	return false
}
