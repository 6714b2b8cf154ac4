package join

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Source is what the analyzer knows of a program. The zero value knows nothing.
type Source struct {
	edges []analyzer.Edge
	// bySite lists the edges by the site at which their first lock is taken.
	bySite map[site][]int
	// takes lists the classes that are locked at each site.
	takes map[site][]analyzer.Class
	// files lists the program's files by their base name.
	files map[string][]file
}

// A site is a line of source.
type site struct {
	file string
	line int
}

func siteOf(f graph.Frame) site { return site{f.File, f.Line} }

type file struct {
	path, pkg  string
	main, root bool
	standard   bool
}

// NewSource indexes a program.
func NewSource(program *load.Program) *Source {
	s := &Source{
		edges:  analyzer.Join(program.Roots(), analyzer.Config{}).Edges,
		bySite: map[site][]int{}, takes: map[site][]analyzer.Class{}, files: map[string][]file{},
	}
	for i, e := range s.edges {
		at := siteOf(stackOf(e.Held).Site())
		s.bySite[at] = append(s.bySite[at], i)
	}
	for _, p := range program.Packages {
		s.addPackage(p)
	}
	return s
}

func (s *Source) addPackage(p *load.Package) {
	for _, name := range p.GoFiles {
		base := filepath.Base(name)
		s.files[base] = append(s.files[base], file{name, p.PkgPath, p.Name == "main", p.Root, p.Module == nil && !p.Root})
	}
	for _, call := range analyzer.Calls(p.Record) {
		at := site{call.Position.Filename, call.Position.Line}
		for _, lock := range call.Takes {
			if lock.Class != (analyzer.Class{}) && !slices.Contains(s.takes[at], lock.Class) {
				s.takes[at] = append(s.takes[at], lock.Class)
			}
		}
	}
}

func stackOf(chain analyzer.Chain) (stack graph.Stack) {
	for _, step := range slices.Backward(chain) {
		stack = append(stack, graph.Frame{Func: step.Func, File: step.Position.Filename, Line: step.Position.Line})
	}
	return stack
}

// local returns the program's file for a frame of a binary that may have been
// built elsewhere, or with -trimpath. Of the files with that name in the
// frame's package, it is the one whose path ends most alike.
func (s *Source) local(f graph.Frame) (best file, found bool) {
	bestScore := 0
	for _, candidate := range s.files[path.Base(f.File)] {
		score := 2 * commonSuffix(filepath.ToSlash(candidate.path), f.File)
		if candidate.root {
			score++
		}
		if score > bestScore && candidate.holds(f) {
			best, bestScore = candidate, score
		}
	}
	return best, bestScore > 0
}

// holds reports whether a frame can lie in the file, given equal base names.
func (c file) holds(f graph.Frame) bool {
	// The linker escapes dots in the last element of an import path.
	function := strings.ReplaceAll(f.Func, "%2e", ".")
	return filepath.ToSlash(c.path) == f.File || path.Dir(f.File) == c.pkg ||
		strings.HasPrefix(function, c.pkg+".") || c.main && strings.HasPrefix(function, "main.")
}

func commonSuffix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// localize returns a stack with the paths of the program's files.
func (s *Source) localize(stack graph.Stack) graph.Stack {
	stack = slices.Clone(stack)
	for i, f := range stack {
		if local, found := s.local(f); found {
			stack[i].File = local.path
		}
	}
	return stack
}

// owns reports whether a localized edge is made by one of the named packages.
func (s *Source) owns(e graph.Edge) bool {
	named := func(f graph.Frame) bool {
		return slices.ContainsFunc(s.files[filepath.Base(f.File)], func(c file) bool { return c.root && c.path == f.File })
	}
	return named(e.FromStack.Site())
}

// isStandard reports whether a frame lies in the standard library, of which the program may not import every package.
func (s *Source) isStandard(f graph.Frame) bool {
	if local, found := s.local(f); found {
		return local.standard
	}
	first, _, _ := strings.Cut(portable(f).file, "/")
	return first != "" && !strings.Contains(first, ".") && strings.HasSuffix(f.File, portable(f).file) && !strings.HasPrefix(f.Func, "main.")
}

// matches returns the possible edges that an observed one can be: those that
// take the first lock at the same site, and go on by the same call.
func (s *Source) matches(e graph.Edge) (indexes []int) {
	for _, i := range s.bySite[siteOf(e.FromStack.Site())] {
		if possible := s.edges[i]; possible.InOrder == e.InOrder && follows(e.FromStack, possible.Held) && s.leadsTo(e.ToStack, possible) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// leadsTo reports whether a stack takes a possible edge's second lock. The
// analyzer keeps one chain of calls to a class, and a run may go another way.
func (s *Source) leadsTo(stack graph.Stack, possible analyzer.Edge) bool {
	taken := stackOf(possible.Taken)
	if siteOf(stack.Site()) != siteOf(taken.Site()) && !slices.Contains(s.takes[siteOf(stack.Site())], possible.To) {
		return false
	}
	return follows(stack, possible.Taken)
}

// follows reports whether a stack goes through a chain's first call. A stack
// that was cut off before it reached that function gets the benefit of the doubt.
func follows(stack graph.Stack, chain analyzer.Chain) bool {
	if len(chain) == 0 {
		return false
	}
	first := site{chain[0].Position.Filename, chain[0].Position.Line}
	return slices.ContainsFunc(stack, func(f graph.Frame) bool { return siteOf(f) == first }) || len(stack) < len(chain)
}
