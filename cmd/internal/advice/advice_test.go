package advice

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

const till = `package till

var coins = make(chan int, 1)

func Pay() {
	coins <- 1
}
`

func TestAnAnswerSaysWhichFileItCouldNotUse(t *testing.T) {
	env := &cli.Env{Dir: t.TempDir(), Stderr: t.Output(), Environ: append(os.Environ(), "GOWORK=off", "LOCKGRAPH_CACHE="+t.TempDir())}
	for name, text := range map[string]string{"go.mod": "module example.com/till\n", "till.go": till} {
		if err := os.WriteFile(filepath.Join(env.Dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := new(load.Options).Load(t.Context(), env, []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	for callee, lack := range map[string]string{
		"debug/lockgraph/internal/schedule.(*Scheduler).visit": "", // It is delayed at the send.
		"os.Exit": "till.go does not fit the frame of example.com/till.Pay at line 6",
	} {
		dump := fmt.Sprintf("goroutine 7 [sleep]:\n%s()\n\t/go/src/x.go:1 +0x1\nexample.com/till.Pay()\n\t%s/till.go:6 +0x1\n", callee, filepath.ToSlash(env.Dir))
		survey := &graph.Survey{Dump: dump, Goroutines: []graph.Surveyed{{ID: 7}}}
		got := Answer(overlay.Question{Occasion: overlay.Overdue, Snapshot: graph.Snapshot{Survey: survey}}, loaded, nil).Lack
		if !strings.HasSuffix(got, lack) || (got == "") != (lack == "") {
			t.Errorf("in a call of %s, it lacks %q, want %q", callee, got, lack)
		}
	}
}
