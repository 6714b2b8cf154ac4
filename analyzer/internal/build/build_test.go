package build_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/build"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
)

// underTest has one fault of each kind that a test could talk the analysis out of.
const underTest = `package p
import "sync"
var a, b sync.Mutex
type Stream struct { mu sync.Mutex; queue func(); done chan int }
func takeA() { a.Lock(); a.Unlock() }
func New() *Stream { return &Stream{queue: takeA, done: make(chan int)} }
func (s *Stream) Open() { s.mu.Lock(); defer s.mu.Unlock(); s.queue() }
func (s *Stream) Planted() { a.Lock(); defer a.Unlock(); s.mu.Lock(); s.mu.Unlock() }
func begin(bad bool) { b.Lock(); if bad { return }; b.Unlock() }
func Begin(bad func() bool) { begin(bad()) }
func (s *Stream) work() { s.mu.Lock(); s.mu.Unlock(); s.done <- 1 }
func (s *Stream) Stop() { go s.work(); s.mu.Lock(); defer s.mu.Unlock(); <-s.done }
`

func TestNoTestTakesAFindingFromTheCodeUnderTest(t *testing.T) {
	t.Parallel()
	fakes := "func fakes(s *Stream) {\n" + strings.Repeat("s.queue = func() {}\n", 20) + "}"
	all := func(files map[string]string) (found []string) {
		files["p.go"] = underTest
		roots := buildtest.Build(t, files)
		for _, f := range check.Join(roots, build.Join(roots, bound.Default), check.Config{}).Findings {
			found = append(found, fmt.Sprint(f.Position, f.Check, f.Certainty, f.Message))
		}
		return found
	}
	alone := all(map[string]string{})
	for _, kind := range []string{"cycle", "leak", "blocked", "unordered"} {
		buildtest.Wants(t, strings.Join(alone, "\n"), kind)
	}
	for name, test := range map[string]string{
		"many fakes":            fakes,
		"fakes in a variable":   "var _ = []Stream{" + strings.Repeat("{queue: func() {}}, ", 20) + "}",
		"a release":             "func tidy() { begin(true); b.Unlock() }\nfunc Drop() { b.Unlock() }",
		"another peer":          "func poke(s *Stream) { s.done <- 1 }",
		"a declaration":         "//lockgraph:order a < Stream.mu",
		"the other order often": "func x(s *Stream) {\n" + strings.Repeat("a.Lock(); s.mu.Lock(); s.mu.Unlock(); a.Unlock()\n", 5) + "}",
	} {
		with := all(map[string]string{"p_test.go": "package p\n" + test})
		for _, f := range alone {
			if !slices.Contains(with, f) {
				t.Errorf("a test with %s hides %s", name, f)
			}
		}
	}
}

func TestAPanicOfTheAnalysisIsAFailureOfTheRecord(t *testing.T) {
	t.Parallel()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p\nfunc F() { F() }", 0)
	if err != nil {
		t.Fatal(err)
	}
	// No types have been checked, which the SSA builder cannot bear.
	r := build.Build(build.Source{Fset: fset, Files: []*ast.File{file}, Pkg: types.NewPackage("p", "p"), Info: new(types.Info)}, bound.Default)
	roots := append(buildtest.Build(t, map[string]string{"p.go": underTest}), r)
	program := check.Join(roots, build.Join(roots, bound.Default), check.Config{})
	if len(program.Failures) != 1 || !strings.Contains(program.Failures[0], "internal error in the analysis of p") || len(program.Findings) == 0 {
		t.Errorf("want one failure beside the other package's findings; got %q and %d findings", program.Failures, len(program.Findings))
	}
}
