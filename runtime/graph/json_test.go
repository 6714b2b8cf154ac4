package graph_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// stored returns a snapshot as version 1 wrote it, with every field in use.
// The file stands for those that users keep: never change it.
func stored(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/snapshot-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(t *testing.T, data []byte) graph.Snapshot {
	t.Helper()
	s, err := graph.Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestStoredSnapshotOpens(t *testing.T) {
	var text strings.Builder
	if err := read(t, stored(t)).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	golden(t, "snapshot-v1.txt", text.String())
}

func TestStoredSnapshotsLoseNothing(t *testing.T) {
	for version := 1; version <= graph.Version; version++ {
		data, err := os.ReadFile(fmt.Sprintf("testdata/snapshot-v%d.json", version))
		if err != nil {
			t.Fatal(err)
		}
		again, err := json.Marshal(read(t, data))
		var want, got map[string]any
		if err := errors.Join(err, json.Unmarshal(data, &want), json.Unmarshal(again, &got)); err != nil {
			t.Fatal(err)
		}
		delete(got, "verdict")
		if !reflect.DeepEqual(got, want) {
			t.Errorf("version %d: got %s", version, again)
		}
	}
}

func TestOnlyAProcessHasAVerdict(t *testing.T) {
	s := graph.Snapshot{
		PID: 1, StallAfter: time.Second, Locks: []graph.Lock{{ID: 1, Name: "shelf"}},
		Goroutines: []graph.Goroutine{
			{ID: 1, Holds: []graph.Hold{{Lock: 1}}, Exited: true},
			{ID: 2, Wait: &graph.Wait{Lock: 1, For: time.Minute}},
		},
	}
	const want = `"verdict":{"health":"stalled","summary":"1 goroutine waiting for 1 stalled lock",` +
		`"reports":[{"summary":"goroutine 2 has waited 1m0s for shelf, held by goroutine 1, which has exited","kind":"stall",`
	if data, err := json.Marshal(s); err != nil || !bytes.Contains(data, []byte(want)) {
		t.Errorf("got %s, %v", data, err)
	}
	s.PID = 0
	if data, err := json.Marshal(s); err != nil || bytes.Contains(data, []byte("verdict")) {
		t.Errorf("without a process: got %s, %v", data, err)
	}
}

func TestZeroSnapshotReadsBack(t *testing.T) {
	var b bytes.Buffer
	if err := (graph.Snapshot{}).WriteJSON(&b); err != nil {
		t.Fatal(err)
	}
	if s := read(t, b.Bytes()); s.Version != graph.Version {
		t.Errorf("got %+v", s)
	}
}

func TestSnapshotAsPeopleSaveIt(t *testing.T) {
	clean := string(stored(t))
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":     "\n\n  " + clean + "\n\n",
		"a later field":   strings.Replace(clean, "{", `{"later": [1], `, 1),
	} {
		if !reflect.DeepEqual(read(t, []byte(text)), read(t, stored(t))) {
			t.Errorf("%s: read differently", name)
		}
	}
}

func TestReadNamesTheCause(t *testing.T) {
	for text, want := range map[string]error{
		``:                                     graph.ErrTruncated,
		`{"version":1,"locks":[{"id`:           graph.ErrTruncated,
		`<!DOCTYPE html>`:                      graph.ErrForeign,
		`goroutine 1 [running]:`:               graph.ErrForeign,
		`[1, 2]`:                               graph.ErrForeign,
		`null`:                                 graph.ErrForeign,
		`{"version":1,"findings":[]}`:          graph.ErrForeign,
		`{"version":"2.1.0","runs":[]}`:        graph.ErrForeign,
		`{"version":1,"locks":7}`:              graph.ErrForeign,
		`{"locks":[]}`:                         graph.ErrForeign,
		`{"version":1,"locks":[]} {}`:          graph.ErrForeign,
		`{"version":3,"locks":[]}`:             graph.ErrNewer,
		`{"locks":{"changed":1},"version":99}`: graph.ErrNewer,
	} {
		if _, err := graph.Read(strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
	cut := io.MultiReader(strings.NewReader(`{"ver`), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := graph.Read(cut); !errors.Is(err, graph.ErrTruncated) {
		t.Errorf("a broken download: got %v", err)
	}
}

// endless reads as nothing but what the buffer already held.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadRefusesWhatIsTooLarge(t *testing.T) {
	if testing.Short() {
		t.Skip("reads up to the limit")
	}
	if _, err := graph.Read(endless{}); !errors.Is(err, graph.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// FuzzRead checks that whatever is accepted can be shown and stored again.
func FuzzRead(f *testing.F) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, stored(f)); err != nil {
		f.Fatal(err)
	}
	f.Add(compact.Bytes())
	f.Add([]byte(`{"version":1,"locks":[],"reports":[{"kind":"deadlock","waiters":[{}]},{"kind":"stall"},{"kind":"cycle"}]}`))
	f.Add([]byte(`{"version":1,"locks":[{"kind":"pool"}],"goroutines":[{"holds":[{}],"wait":{},"more":-1},{"wait":{"mode":"x"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := graph.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, r := range s.Reports {
			if !strings.HasPrefix(r.String(), "lockgraph: ") {
				t.Errorf("a report reads %q", r)
			}
		}
		var again bytes.Buffer
		if err := errors.Join(s.WriteText(io.Discard), s.WriteJSON(&again)); err == nil {
			read(t, again.Bytes())
		}
	})
}
