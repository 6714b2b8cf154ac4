package provoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/gocmd"
	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// A runner starts test binaries.
type runner struct {
	scratch   string
	run, skip string
	short     bool
}

// A trial is one run of a test.
type trial struct {
	overlay.Outcome
	steps []overlay.Step
	// failed says that the process did not end with status zero, and output then has the end of what it printed.
	failed bool
	output string
	// cut says that the search ended first, so that the run shows nothing.
	cut       bool
	wall, cpu time.Duration
}

// undelayed reports whether the run is known to have ended before any step acted.
func (tr trial) undelayed() bool {
	return len(tr.Effects) > 0 && !slices.ContainsFunc(tr.Effects, func(e overlay.Effect) bool { return e.Visit > 0 })
}

// A tryFunc runs a test under a plan.
type tryFunc func(context.Context, *test, overlay.Plan) trial

// listed matches what -test.list prints of a test, an example or a fuzz test's seeds.
var listed = regexp.MustCompile(`(?m)^(Test|Example|Fuzz)[\pL\pN_]*$`)

func (r *runner) list(ctx context.Context, binaries []gocmd.TestBinary) (tests []*test, err error) {
	top, _, _ := strings.Cut(r.run, "/")
	for _, b := range binaries {
		out, err := r.command(ctx, b, "-test.list="+cmp.Or(top, ".")).CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("listing the tests of %s: %w\n%s", b.ImportPath, err, out)
		}
		for _, name := range listed.FindAllString(string(out), -1) {
			tests = append(tests, &test{binary: b, name: name, pattern: r.pattern(name)})
		}
	}
	if len(tests) == 0 {
		return nil, errors.New("there are no tests to run")
	}
	return tests, nil
}

// pattern selects one test, and those of its subtests that the user has asked for.
func (r *runner) pattern(name string) string {
	if _, subtests, found := strings.Cut(r.run, "/"); found {
		return "^" + name + "$/" + subtests
	}
	return "^" + name + "$"
}

func (r *runner) command(ctx context.Context, b gocmd.TestBinary, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.Path, args...)
	// The race detector would sleep for a second at each exit.
	race := "GORACE=atexit_sleep_ms=0 " + (&cli.Env{Environ: b.Environ}).Getenv("GORACE")
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.Dir, append(slices.Clip(b.Environ), race), time.Second
	isolate(cmd)
	return cmd
}

// try gives the run a directory of its own, also for the temporary files that a hung test leaves.
func (r *runner) try(ctx context.Context, t *test, plan overlay.Plan) trial {
	tr := trial{steps: plan.Steps}
	dir, err := os.MkdirTemp(r.scratch, "")
	if err == nil {
		err = r.tryIn(ctx, dir, t, plan, &tr)
		_ = os.RemoveAll(dir) // What a test has made read-only stays.
	}
	if tr.cut = ctx.Err() != nil && !tr.Hung; err != nil {
		tr.failed, tr.output = true, "lockgraph: "+err.Error()
	}
	return tr
}

func (r *runner) tryIn(ctx context.Context, dir string, t *test, plan overlay.Plan, tr *trial) error {
	file, temp := filepath.Join(dir, "plan"), filepath.Join(dir, "t")
	data, err := json.Marshal(plan)
	if err := errors.Join(err, os.WriteFile(file, data, 0o666), os.Mkdir(temp, 0o777)); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := r.command(ctx, t.binary, "-test.paniconexit0", "-test.timeout=10m", "-test.run="+t.pattern, "-test.skip="+r.skip, fmt.Sprint("-test.short=", r.short))
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, overlay.PlanVariable+"="+file, "TMPDIR="+temp), log, log
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	tr.failed = cmd.Wait() != nil
	_ = cmd.Cancel() // for whatever the test has left running
	tr.wall, tr.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	if tr.failed {
		tr.output = tail(log)
	}
	if data, err = os.ReadFile(file + overlay.OutcomeSuffix); tr.failed && err != nil {
		return nil // A crash leaves none.
	}
	return errors.Join(err, json.Unmarshal(data, &tr.Outcome))
}

const maxOutput = 64 << 10

func tail(f *os.File) string {
	size, _ := f.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(f, max(size-maxOutput, 0), maxOutput)) // The run has failed whether or not this can be read.
	return string(text)
}
