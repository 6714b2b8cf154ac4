package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
	"github.com/lockgraph/lockgraph/cmd/internal/wholefile"
)

func (o *options) readBaseline(env *cli.Env) (baseline.Baseline, error) {
	if o.writeBaseline != "" {
		return readOld(env.Abs(o.writeBaseline))
	} else if o.baseline == "" {
		return nil, nil
	}
	accepted, err := baseline.Read(env.Abs(o.baseline))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no baseline %s: write it with -write-baseline", o.baseline)
	}
	return accepted, err
}

// readOld opens the baseline that is about to be rewritten, which may be
// missing or empty. It fails on a file that is something else.
func readOld(path string) (baseline.Baseline, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil
	}
	b, err := baseline.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%w\nRemove it first, or name another file", err)
	}
	return b, nil
}

func (o *options) record(ctx context.Context, env *cli.Env, found *outcome) error {
	entries := baseline.Of(slices.Concat(found.findings, found.accepted))
	for i := range entries {
		entries[i].Strict = o.config.Strict && entries[i].Check == analyzer.Unordered
	}
	content := slices.Concat(entries, found.unexamined).Encode()
	if err := wholefile.Write(ctx, map[string][]byte{env.Abs(o.writeBaseline): content}); err != nil {
		return err
	}
	var kept string
	if n := len(found.unexamined); n > 0 {
		kept = fmt.Sprintf(", and kept %d that this run did not examine", n)
	}
	fmt.Fprintf(env.Stderr, "lockgraph: recorded %s in %s%s; pass it to -baseline\n", report.Count(len(entries), "finding"), o.writeBaseline, kept)
	return nil
}
