package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// asLinter in the environment makes the test binary act as golangci-lint.
const asLinter = "LOCKGRAPH_TEST_GOLANGCI"

const checkout = "../.."

var lockgraph string // the built command

func TestMain(m *testing.M) {
	if os.Getenv(asLinter) != "" {
		main()
		return
	}
	dir, err := os.MkdirTemp("", "lockgraph")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	lockgraph = filepath.Join(dir, "lockgraph")
	if out, err := exec.Command("go", "-C", checkout, "build", "-o", lockgraph, "./cmd/lockgraph").CombinedOutput(); err != nil {
		panic(string(out))
	}
	os.Setenv("GOLANGCI_LINT_CACHE", filepath.Join(dir, "cache"))
	os.Setenv("LOCKGRAPH_CACHE", filepath.Join(dir, "records"))
	m.Run()
}

// The command's own tests hold check to go vet and analysistest.
func TestSameFindingsAsVet(t *testing.T) {
	fixtures, err := filepath.Abs("../fixtures")
	must(t, err)
	want := vetFindings(t, fixtures)
	if len(want) == 0 {
		t.Fatal("go vet finds nothing in the fixtures")
	}
	for _, cache := range []string{"cold", "warm"} {
		got := lint(t, fixtures, documentedConfig(t))
		for _, finding := range slices.Concat(got, want) {
			if inGot, inWant := slices.Contains(got, finding), slices.Contains(want, finding); inGot != inWant {
				t.Errorf("%s cache: golangci-lint %v, go vet %v: %s", cache, inGot, inWant, finding)
			}
		}
	}
}

func TestNolintAndSettings(t *testing.T) {
	dir := scratch(t, "nolint")
	config := documentedConfig(t)
	for _, test := range []struct {
		config string
		want   []string
	}{
		{config, []string{"a.go:9:", "a.go:20:"}},
		{replace(t, config, "disable: []", "disable: [relock]"), []string{"a.go:20:"}},
		{replace(t, config, "strict: false", "strict: true"), []string{"a.go:9:", "a.go:20:", "a.go:27:"}},
	} {
		got := lint(t, dir, test.config)
		missing := func(place string) bool { return !strings.Contains(strings.Join(got, "\n"), place) }
		if len(got) != len(test.want) || slices.ContainsFunc(test.want, missing) {
			t.Errorf("got %q, want findings at %q, with\n%s", got, test.want, test.config)
		}
	}

	_, stderr, status := golangci(t, dir, replace(t, config, "strict: false", "strickt: true"))
	if status <= 1 || !strings.Contains(stderr, `unknown field "strickt"`) {
		t.Errorf("an unknown setting gave status %d and %s", status, stderr)
	}
}

func TestNoResultOutlastsAChangeToTheBaseline(t *testing.T) {
	dir := scratch(t, "nolint")
	config := replace(t, documentedConfig(t), `baseline: ""`, "baseline: known.json")
	for off, want := range map[string]string{"relock": "a.go:9:", "unordered": "a.go:20:"} {
		must(t, os.RemoveAll(filepath.Join(dir, "known.json")))
		run(t, dir, lockgraph, "check", "-"+off+"=false", "-write-baseline=known.json")
		if got := lint(t, dir, config); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("a baseline without %s leaves %q, want %s", off, got, want)
		}
	}
}

func TestFixIsWholeOrNotAtAll(t *testing.T) {
	dir := scratch(t, "fix")
	golangci(t, dir, documentedConfig(t), "--fix")
	for file, want := range map[string]int{"onefile/a.go": 2, "twofiles/a.go": 0, "twofiles/b.go": 0} {
		got := read(t, filepath.Join(dir, file))
		imported := strings.Count(got, `lockgraph/runtime/lock"`)
		if strings.Count(got, "lock.InOrder(") != want || imported != min(want, 1) {
			t.Errorf("%s: want %d calls of InOrder in\n%s", file, want, got)
		}
	}
}

// documentedConfig returns the .golangci.yml that the manual gives to copy.
func documentedConfig(t *testing.T) string {
	_, config, found := strings.Cut(read(t, checkout+"/docs/integrations.md"), "# .golangci.yml\n")
	if !found {
		t.Fatal("the manual has no .golangci.yml")
	}
	config, _, _ = strings.Cut(config, "```")
	return config
}

func golangci(t *testing.T, dir, config string, args ...string) (stdout, stderr string, status int) {
	self, err := os.Executable()
	must(t, err)
	file := filepath.Join(t.TempDir(), ".golangci.yml")
	must(t, os.WriteFile(file, []byte(config), 0o666))
	return run(t, dir, self, append([]string{
		"run", "--config", file, "--enable-only=lockgraph", "--allow-parallel-runners", "--path-mode=abs", "--show-stats=false",
		"--max-issues-per-linter=0", "--max-same-issues=0", "--output.json.path=stdout", "./...",
	}, args...)...)
}

// lint returns golangci-lint's findings as "file:line:column: message".
func lint(t *testing.T, dir, config string) (findings []string) {
	stdout, stderr, status := golangci(t, dir, config)
	var result struct {
		Issues []struct {
			Text string
			Pos  struct {
				Filename     string
				Line, Column int
			}
		}
	}
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || status > 1 {
		t.Fatalf("golangci-lint: status %d, %v\n%s%s", status, err, stdout, stderr)
	}
	for _, issue := range result.Issues {
		findings = append(findings, fmt.Sprintf("%s:%d:%d: %s", issue.Pos.Filename, issue.Pos.Line, issue.Pos.Column, issue.Text))
	}
	return findings
}

// vetFindings is lint for go vet.
func vetFindings(t *testing.T, dir string) (findings []string) {
	stdout, stderr, status := run(t, dir, "go", "vet", "-json", "-vettool="+lockgraph, "./...")
	if status != 0 {
		t.Fatalf("go vet: %s", stderr)
	}
	for decoder := json.NewDecoder(strings.NewReader(stdout)); decoder.More(); {
		var byPackage map[string]map[string][]struct{ Posn, Message string }
		must(t, decoder.Decode(&byPackage))
		for _, byAnalyzer := range byPackage {
			for _, d := range byAnalyzer["lockgraph"] {
				findings = append(findings, d.Posn+": "+d.Message)
			}
		}
	}
	return findings
}

// scratch returns a module with a copy of a directory of testdata.
func scratch(t *testing.T, name string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/m\n\ngo 1.26.0\n"), 0o666))
	return dir
}

func run(t *testing.T, dir, name string, args ...string) (stdout, stderr string, status int) {
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &errOut
	cmd.Env = append(cmd.Environ(), asLinter+"=1")
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func replace(t *testing.T, s, old, new string) string {
	if !strings.Contains(s, old) {
		t.Fatalf("%q is not in\n%s", old, s)
	}
	return strings.Replace(s, old, new, 1)
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
