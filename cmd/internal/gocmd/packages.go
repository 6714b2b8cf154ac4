package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// mainFile is the file that the overlay adds to a main package, to link the tracker.
const mainFile = "zz_lockgraph.go"

// selectionFlags are those that decide which packages and files a build has.
var selectionFlags = []string{"asan", "compiler", "mod", "modcacherw", "modfile", "msan", "overlay", "race", "tags"}

// A listed package is what go list says of it.
type listed struct {
	ImportPath, Name, Dir string
	DepOnly               bool
	GoFiles, CgoFiles     []string

	ForTest                   string
	TestGoFiles, XTestGoFiles []string
	Error                     *struct{ Err string }
}

// readPackages finds the main packages that need the tracker linked in, and
// the source files that the program will not find when it has a lock to name.
// A plain test has neither, and is spared the time that go list takes.
func (in *invocation) readPackages(ctx context.Context) error {
	in.config.Sources = map[string]string{}
	for file := range in.config.Replace {
		in.config.Sources[filepath.ToSlash(file)] = file
	}
	portable := in.verb == build || in.line.isOn("trimpath")
	if in.verb == test && !portable {
		return nil
	}
	packages, err := in.list(ctx, portable)
	if err != nil {
		return err
	}
	in.keepStatic(packages)
	for _, p := range packages {
		if portable {
			in.addSources(p)
		}
		if in.verb == test || p.Name != "main" || p.DepOnly {
			continue
		}
		if err := in.addMain(p); err != nil {
			return err
		}
	}
	return nil
}

// list loads the packages of the command line. It leaves mistakes in them for
// the go command to report, in its own words and with its own status.
func (in *invocation) list(ctx context.Context, deps bool) ([]listed, error) {
	patterns := in.line.words(isPackage)
	if in.verb == run && len(patterns) == 1 && isVersioned(patterns[0]) {
		return nil, inModuleCache(patterns[0])
	}
	args := []string{"list", "-e", "-buildvcs=false", "-json=ImportPath,Name,Dir,DepOnly,GoFiles,CgoFiles,ForTest,TestGoFiles,XTestGoFiles,Error",
		fmt.Sprint("-deps=", deps), fmt.Sprint("-test=", in.verb == test)}
	args = append(args, in.line.words(func(a argument) bool { return slices.Contains(selectionFlags, a.flag) })...)
	out, listErr := in.goOutput(ctx, slices.Concat(args, []string{"--"}, patterns)...)
	if listErr != nil {
		return nil, in.explain(ctx, listErr)
	}
	var packages []listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// explain lets the go command itself fail on what go list could not load. A dry
// run does that without the risk of a binary that lacks the tracker.
func (in *invocation) explain(ctx context.Context, listErr error) error {
	words := in.line.words(func(argument) bool { return true })
	dryRun := func() []string { return slices.Concat([]string{string(in.verb), "-n"}, words) }
	if _, err := in.goOutput(ctx, dryRun()...); err == nil {
		return listErr
	}
	return passOn(in.goCommand(ctx, dryRun()...), &in.env)
}

func isVersioned(pattern string) bool {
	return strings.Contains(pattern, "@") && !isGoFile(pattern) && !strings.HasPrefix(pattern, ".") && !filepath.IsAbs(pattern)
}

func inModuleCache(pkg string) error {
	return fmt.Errorf("cannot add the tracker to %s: go refuses an overlay in the module cache; vendor the package, or build it from a checkout", pkg)
}

func (in *invocation) addMain(p listed) error {
	if within(in.toolchain.GOMODCACHE, p.Dir) {
		return inModuleCache(p.ImportPath)
	}
	if len(p.GoFiles)+len(p.CgoFiles) == 0 {
		return nil
	}
	in.config.MainFiles = append(in.config.MainFiles, filepath.Join(p.Dir, mainFile))
	if p.ImportPath == "command-line-arguments" {
		// The go command wants the directory spelled as it is for the other files.
		dir, _ := filepath.Split(in.line.words(isPackage)[0])
		in.line.addPackage(dir + mainFile)
	}
	return nil
}

func (in *invocation) addSources(p listed) {
	// The variants of a package under test are listed as "p [p.test]" and "p_test [p.test]".
	importPath, _, variant := strings.Cut(p.ImportPath, " [")
	if variant && strings.HasSuffix(p.Name, "_test") {
		importPath = strings.TrimSuffix(importPath, "_test")
	}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		if filepath.IsAbs(name) {
			continue // It is the generated main of a test.
		}
		file := filepath.Join(p.Dir, name)
		switch {
		case !in.line.isOn("trimpath"):
			in.config.Sources[filepath.ToSlash(file)] = file
		case importPath == "command-line-arguments":
			in.config.Sources["./"+name] = file
		default:
			in.config.Sources[path.Join(importPath, name)] = file
		}
	}
}
