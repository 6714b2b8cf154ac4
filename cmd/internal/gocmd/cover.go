package gocmd

// The go command hands the cover tool the paths of a package's files without
// regard to the overlay: cover would read sync unpatched, and fail on a file
// that we add. So a build with coverage runs its tools through this program,
// which gives cover the right files and leaves every other tool alone.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

// toolexecFlag is how this program knows that the go command has called it.
const toolexecFlag = "-lockgraph.toolexec="

// coverThrough sets -toolexec, ahead of the user's own, if coverage is on.
func (in *invocation) coverThrough(scratch string, replace map[string]string) error {
	if !in.line.isOn("cover") && in.line.value("covermode")+in.line.value("coverpkg")+in.line.value("coverprofile") == "" {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ours, err := writeOverlay(scratch, "cover.json", replace)
	in.line.set("toolexec", strings.Join([]string{quote(self), string(build), quote(toolexecFlag + ours), in.line.value("toolexec")}, " "))
	return err
}

// runTool runs a tool of the go command. The overlay holds only our files.
func runTool(ctx context.Context, env *cli.Env, overlay string, args []string) error {
	swaps, err := swapCoverInputs(overlay, args)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = env.Dir, env.Environ
	cmd.Stdin, cmd.Stdout, cmd.Stderr = env.Stdin, env.Stdout, env.Stderr
	if err := exitStatus(cmd.Run()); err != nil {
		return err
	}
	for _, s := range swaps {
		err = errors.Join(err, s.finish())
	}
	return err
}

// A swap is one file that cover reads from another place than go named.
type swap struct {
	named, actual string // where go thinks that the file is, and where it is
	input, output string // what cover reads and writes
}

// swapCoverInputs changes args, if they are cover's, and returns the changes.
func swapCoverInputs(overlay string, args []string) ([]swap, error) {
	at := slices.Index(args, "-outfilelist")
	if at < 0 || at+1 == len(args) {
		return nil, nil
	}
	replace, err := readOverlay(overlay)
	if err != nil {
		return nil, err
	}
	list, err := os.ReadFile(args[at+1])
	if err != nil {
		return nil, err
	}
	// The first output declares the counters; each of the rest has an input.
	inputs, outputs := args[at+2:], strings.Split(strings.TrimSpace(string(list)), "\n")[1:]
	if len(inputs) != len(outputs) {
		return nil, fmt.Errorf("the cover tool was given %d inputs for %d outputs", len(inputs), len(outputs))
	}
	var swaps []swap
	for i, named := range inputs {
		if actual := replace[named]; actual != "" {
			s := swap{named: named, actual: actual, output: outputs[i]}
			if err := s.start(); err != nil {
				return nil, err
			}
			inputs[i], swaps = s.input, append(swaps, s)
		}
	}
	return swaps, nil
}

// start chooses cover's input. For a file that exists only in the overlay that
// is an empty one, so that no profile names a file that the user does not have.
func (s *swap) start() error {
	if _, err := os.Stat(s.named); err == nil {
		s.input = s.actual
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), s.actual, nil, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	s.input = filepath.Join(filepath.Dir(s.output), filepath.Base(s.named))
	return os.WriteFile(s.input, []byte("package "+file.Name.Name+"\n"), 0o666)
}

// finish makes cover's output what the compiler should see, under the name that go gave.
func (s *swap) finish() error {
	if s.input == s.actual {
		covered, err := os.ReadFile(s.output)
		if err != nil {
			return err
		}
		return os.WriteFile(s.output, bytes.Replace(covered, []byte(s.actual), []byte(s.named), 1), 0o666)
	}
	src, err := os.ReadFile(s.actual)
	if err != nil {
		return err
	}
	return os.WriteFile(s.output, append([]byte("//line "+s.named+":1:1\n"), src...), 0o666)
}
