package dump

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func TestASnapshotKeepsWhatItsProcessKnew(t *testing.T) {
	s := graph.Snapshot{
		Version: graph.Version, Time: time.Date(2026, 1, 2, 3, 4, 5, 123456789, time.FixedZone("", 3600)), Program: "till",
		Survey: &graph.Survey{
			Dump:       "goroutine 1 [chan receive]:\nmain.main()\n\t/till/main.go:7 +0x1d\n",
			Goroutines: []graph.Surveyed{{ID: 1, Leaked: true}},
		},
	}
	var plain, indented bytes.Buffer
	if err := s.WriteJSON(&plain); err != nil {
		t.Fatal(err)
	}
	if err := json.Indent(&indented, plain.Bytes(), "", "    "); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"as written": plain.String(),
		"indented":   indented.String(),
		"on Windows": "\ufeff" + strings.ReplaceAll(indented.String(), "\n", "\r\n"),
	} {
		if dumps, err := Read(strings.NewReader(text)); err != nil || dumps[0].Snapshot == nil || !dumps[0].Goroutines[0].Leaked {
			t.Errorf("%s: got %+v, %v", name, dumps, err)
		}
	}
}
