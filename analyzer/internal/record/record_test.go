package record_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestADecodedRecordEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	fresh := buildtest.Fixtures(t, "across", "balance", "blocked", "cycle", "quiet", "relock").Build(t, bound.Default)
	var decoded []*record.Record
	for _, r := range record.Postorder(fresh) {
		again, err := record.Decode(r.Encode(), decoded)
		if err != nil {
			t.Fatal(err)
		}
		if err := again.Sanity(); err != nil {
			t.Error(err)
		}
		if !bytes.Equal(record.Reencode(again), r.Encode()) || buildtest.Printed(t, again, "") != buildtest.Printed(t, r, "") {
			t.Errorf("the record of %s changes in its encoding", r.Path)
		}
		decoded = append(decoded, again)
	}
	roots := slices.DeleteFunc(decoded, func(r *record.Record) bool { return r.Module != "fixtures" })
	if got, want := buildtest.Faults(roots...), buildtest.Faults(fresh...); len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("decoded records give %q, fresh ones %q", buildtest.Places(got), buildtest.Places(want))
	}
}

func TestPrint(t *testing.T) {
	t.Parallel()
	const golden = "testdata/bank.txt"
	got := buildtest.Printed(t, buildtest.Build(t, buildtest.Archive(t, "testdata/bank.txtar"))[0], "")
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || got != string(want) {
		t.Errorf("%v; got\n%s", err, got)
	}
}

func TestAFunctionIsFoundAsPeopleSpellIt(t *testing.T) {
	t.Parallel()
	r := buildtest.Build(t, buildtest.Archive(t, "testdata/bank.txtar"))[0]
	for _, name := range []string{"Bank.Open", "(*Bank).Open", "Open"} {
		buildtest.Wants(t, buildtest.Printed(t, r, name), "func Bank.Open at", "func Bank.Open$1 at", "!Bank.Close")
	}
	if err := r.Print(io.Discard, "Log.Open"); err == nil {
		t.Error("a method of another type was found")
	}
}

func TestSanityNoticesABrokenRecord(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*record.Func){
		"a local in a summary": func(f *record.Func) { f.Summary.Effects[0].Target.Path = ident.At(ident.Root{Kind: ident.Local}) },
		"no evidence":          func(f *record.Func) { f.Summary.Effects[0].Trace = nil },
		"no place":             func(f *record.Func) { f.Sites[0].At.File = "" },
	} {
		r := buildtest.Source(t, "func F(mu *sync.Mutex) { mu.Lock(); mu.Unlock() }")
		if spoil(r.Funcs.Get(summary.FuncID{Type: ident.TypeID{Pkg: r.Path}, Name: "F"})); r.Sanity() == nil {
			t.Errorf("%s goes unnoticed", name)
		}
	}
}
