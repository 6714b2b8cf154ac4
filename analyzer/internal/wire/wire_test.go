package wire_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

type chain struct {
	Text string
	Next *chain
}

// A word hides its letters, like an interned path.
type word struct{ letters string }

type sample struct {
	Flag   bool
	Small  int8
	Set    uint64
	Chains []*chain
	ByName map[struct{ Pkg, Name string }][]int
	Words  []word
	Later  wire.Table[string, *chain]
}

var codec = wire.New[sample](wire.Interned(func(w word) string { return w.letters }, func(s string) word { return word{s} }))

func newSample() *sample {
	lock := &chain{Text: "mu.Lock"}
	s := &sample{
		Flag: true, Small: -3, Set: 1<<63 | 1, Chains: []*chain{{"get", lock}, {"put", lock}, nil}, Words: []word{{"mu"}, {}, {"mu"}},
		ByName: map[struct{ Pkg, Name string }][]int{{"b", "a"}: {1}, {"a", "b"}: nil, {"a", "a"}: {-2, 300}},
	}
	s.Later.Set("lock", lock)
	s.Later.Set("other", &chain{Text: "größe"})
	return s
}

func TestAValueComesBackEqualAndSharesAlike(t *testing.T) {
	want := newSample()
	got, err := codec.Decode(codec.Encode(want))
	if err != nil {
		t.Fatal(err)
	}
	if got.Chains[0].Next != got.Chains[1].Next || got.Later.Get("lock") != got.Chains[0].Next {
		t.Error("a shared tail was decoded twice")
	}
	if !reflect.DeepEqual(maps.Collect(got.Later.All()), maps.Collect(want.Later.All())) || got.Later.Get("absent") != nil {
		t.Errorf("the table has %v", got.Later.Keys())
	}
	if !bytes.Equal(codec.Encode(got), codec.Encode(newSample())) {
		t.Error("equal values have different encodings")
	}
	got.Later, want.Later = wire.Table[string, *chain]{}, wire.Table[string, *chain]{}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALazyValueIsNotReadUntilItIsAskedFor(t *testing.T) {
	data := codec.Encode(newSample())
	got, err := codec.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	copy(data[bytes.Index(data, []byte("größe")):], "G")
	if text := got.Later.Get("other").Text; text != "Größe" {
		t.Errorf("got %q, which was decoded before it was changed", text)
	}
}

func TestDamageNeverHangsOrPanicsDecode(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		data := codec.Encode(newSample())
		data[random.IntN(len(data))] = byte(random.Uint32())
		if _, err := codec.Decode(data[:len(data)-random.IntN(2)*random.IntN(len(data))]); err != nil {
			refused++
		}
	}
	if refused < 2500 {
		t.Errorf("only %d damaged encodings were refused", refused)
	}
}
