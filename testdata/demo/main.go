// Demo tells the story of the two kilns, and of a hang that is rare. Run it from anywhere in the checkout:
//
//	go run ./testdata/demo
//
// Its arguments go to the kilns program: -dot FILE says where the diagram goes.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/lockgraph/lockgraph"

// A step is one command, with the exit status that the story needs of it.
type step struct {
	says    string
	command []string
	status  int
}

func story(kilnsArgs []string) []step {
	return []step{
		{"Two kilns take water and fire in opposite orders. The check finds that in the source.",
			[]string{"lockgraph", "check", "./testdata/demo/kilns"}, 1},
		{"Run them anyway, and they hang. The tracker says why, and draws it.",
			append([]string{"kilns"}, kilnsArgs...), 1},
		{"Their twin takes both locks through lock.InOrder. The check is content,",
			[]string{"lockgraph", "check", "./testdata/demo/inorder"}, 0},
		{"and it finishes.",
			[]string{"inorder"}, 0},
		{"The bell passes its test, run after run. Under the right schedule it hangs.\n# The first time, this compiles the standard library.",
			[]string{"lockgraph", "provoke", "-failfast", "./testdata/demo/bell"}, 1},
	}
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	root, err := exec.Command("go", "list", "-m", "-f={{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("run this inside a checkout of lockgraph: %w", err)
	}
	bin, err := os.MkdirTemp("", "lockgraph-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	return tell(story(args), strings.TrimSpace(string(root)), bin)
}

func tell(steps []step, root, bin string) error {
	fmt.Println("# Building lockgraph and the two programs.")
	build := command(root, "go", "build", "-o", bin, "./cmd/lockgraph", "./testdata/demo/kilns", "./testdata/demo/inorder")
	if err := build.Run(); err != nil {
		return err
	}
	for _, s := range steps {
		fmt.Printf("\n# %s\n$ %s\n", s.says, strings.Join(s.command, " "))
		cmd := command(root, filepath.Join(bin, s.command[0]), s.command[1:]...)
		if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
			return err
		}
		if got := cmd.ProcessState.ExitCode(); got != s.status {
			return fmt.Errorf("%s ended with status %d, not %d", s.command[0], got, s.status)
		}
	}
	return nil
}

func command(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stdout, os.Stderr
	return cmd
}
