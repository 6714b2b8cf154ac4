package stacks

import (
	"path"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Program is the source that stack traces are read against.
type Program struct {
	records map[string]*record.Record // by import path
	own     []*record.Record          // the named packages, and the others of their modules
	files   map[string][]*File        // by base name
	display func(path string) string

	alias    *alias.Program
	signals  *signals.Index // nil until a wait needs it
	places   map[placeKey]*place
	joined   map[*record.Record]*program.Program
	findings []analyzer.Finding
	faults   map[graph.Frame][]Finding // by file and line
}

// A File is a source file that has functions.
type File struct {
	Path           string
	Root, Standard bool // of a named package; of the standard library

	record *record.Record
	taken  map[int][]analyzer.Class // by line
}

// NewProgram indexes the named packages and their imports. The paths in stacks go
// through display. Without packages, only what a dump shows by itself is inferred.
func NewProgram(roots []*analyzer.Record, display func(path string) string) *Program {
	p := &Program{records: map[string]*record.Record{}, files: map[string][]*File{}, display: display, joined: map[*record.Record]*program.Program{}}
	p.alias, p.places = alias.New(p.records), map[placeKey]*place{}
	// A package with tests can be there twice. The root is the one that has all the files.
	for i, r := range slices.Concat(roots, record.Postorder(roots)) {
		if p.records[r.Path] != nil {
			continue
		}
		p.records[r.Path] = r
		if i < len(roots) || r.Module != "" && slices.ContainsFunc(roots, func(root *record.Record) bool { return root.Module == r.Module }) {
			p.own = append(p.own, r)
		}
		for _, name := range r.Outlines.Files.Keys() {
			base := baseName(name)
			p.files[base] = append(p.files[base], &File{name, i < len(roots), r.Std && i >= len(roots), r, nil})
		}
	}
	return p
}

// File returns the local file that a frame of another machine's binary was built from, or nil.
//
// The import path in the function's name is the best guide, because it is the
// same under any directory, -trimpath and the module cache. It fails for package
// main, for a renamed module, and for a closure that was inlined into another
// package; there the directories at the end of the path decide.
func (p *Program) File(function, file string) *File {
	var best *File
	bestScore, tied := 0, false
	for _, candidate := range p.files[baseName(file)] {
		switch score := candidate.resemblance(Frame{Func: function, File: file}); {
		case score > bestScore:
			best, bestScore, tied = candidate, score, false
		case score == bestScore && score > 0:
			tied = true
		}
	}
	if tied {
		return nil
	}
	return best
}

// resemblance is zero if the frame cannot be in the file.
func (f *File) resemblance(frame Frame) int {
	const samePackage = 1000 // outweighs any number of directories
	remote, own := pathElements(frame.File), f.record.Path
	shared := max(sharedSuffix(remote, pathElements(f.Path)), sharedSuffix(remote, pathElements(own+"/"+baseName(f.Path))))
	closure := parseSymbol(frame).closure
	switch pkg := frame.Package(); {
	case frame.File == f.Path, path.Dir(frame.File) == own:
		return 2 * samePackage
	case pkg == own, pkg == "main" && f.record.Name == "main":
		if closure && shared == 1 {
			return 1
		}
		return samePackage + shared
	case shared > 1 && closure, shared > 2 && f.Root && path.Base(pkg) == path.Base(own), f.Root && strings.HasPrefix(pkg, "command-line-arguments"):
		return shared
	}
	return 0
}

// pathElements splits a path of any system, and drops module versions from it.
func pathElements(name string) []string {
	elements := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	for i := range len(elements) - 1 {
		elements[i], _, _ = strings.Cut(elements[i], "@v")
	}
	return elements
}

func sharedSuffix(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func baseName(path string) string {
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

// Taken returns the classes of the locks whose own method a line of the file calls.
func (p *Program) Taken(f *File, line int) []analyzer.Class {
	if f.taken == nil {
		f.taken = map[int][]analyzer.Class{}
	}
	if _, known := f.taken[line]; !known {
		f.taken[line] = p.findTaken(f, line)
	}
	return slices.Clone(f.taken[line])
}

func (p *Program) findTaken(f *File, line int) (classes []analyzer.Class) {
	for site := range f.sitesAt(line) {
		for _, e := range takes(p.join(f.record), site) {
			if class := e.Target.Path.Class(); !class.IsZero() {
				classes = append(classes, analyzer.Class{Package: class.Pkg, Name: class.Name})
			}
		}
	}
	return classes
}

// takes returns the locks that a call of a lock's own method, or of InOrder, waits for.
func takes(prog *program.Program, site *record.Site) (found []summary.Effect) {
	x := program.Expansion{Program: prog, Wants: func(e *summary.Effect) bool { return e.Op == summary.Take && e.Trace.Len() == 0 }}
	x.Yield = func(e summary.Effect) {
		if e.Op == summary.Take && e.Trace.Len() == 1 && !slices.ContainsFunc(found, func(o summary.Effect) bool { return o.Lock() == e.Lock() }) {
			found = append(found, e)
		}
	}
	x.Site(site.At, site.Effects, nil)
	return found
}

// join returns a package with all that it imports.
func (p *Program) join(r *record.Record) *program.Program {
	if p.joined[r] == nil {
		p.joined[r] = program.New(r.Top(), known.Library{}, bound.Default)
	}
	return p.joined[r]
}

func (p *Program) frame(function, file string, line int) graph.Frame {
	return graph.Frame{Func: function, File: p.display(file), Line: line}
}

// check runs the checks on the user's packages, once. Few dumps need that.
func (p *Program) check() {
	if p.faults != nil {
		return
	}
	p.faults = map[graph.Frame][]Finding{}
	for _, r := range p.own {
		p.findings = append(p.findings, check.Package(r, check.Config{Disabled: map[analyzer.Check]bool{analyzer.Unordered: true}})...)
	}
	for _, f := range p.findings {
		if !slices.Contains([]analyzer.Check{analyzer.Cycle, analyzer.Relock, analyzer.Reread, analyzer.Blocked}, f.Check) {
			continue
		}
		// A finding may stand at a go statement, which is on no stack.
		places := []graph.Frame{p.frame("", f.Position.Filename, f.Position.Line)}
		for _, side := range f.Sides {
			if n := len(side.Steps); n > 1 && f.Check == analyzer.Cycle && len(slices.Compact(slices.Clone(f.Locks))) == 1 {
				places = append(places, p.frame("", side.Steps[n-2].Position.Filename, side.Steps[n-2].Position.Line))
			}
		}
		for _, at := range places {
			p.faults[at] = append(p.faults[at], p.finding(f))
		}
	}
}

func (p *Program) finding(f analyzer.Finding) Finding {
	return Finding{Check: f.Check, At: p.frame(f.Func, f.Position.Filename, f.Position.Line), Message: f.Message}
}

// Findings returns what the checks report at the shape's frames.
func (s *Shape) Findings() (findings []Finding) {
	s.reading.check()
	for _, at := range s.Calls {
		findings = append(findings, s.reading.faults[graph.Frame{File: at.File, Line: at.Line}]...)
	}
	return findings
}

// Leaks returns the findings of paths that leave with a lock of that name held.
func (p *Program) Leaks(name string) (leaks []Finding) {
	p.check()
	for _, f := range p.findings {
		if f.Check == analyzer.Leak && slices.ContainsFunc(f.Locks, func(c analyzer.Class) bool { return c.String() == name }) {
			leaks = append(leaks, p.finding(f))
		}
	}
	return leaks
}
