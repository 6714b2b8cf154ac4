package join

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Source is what the analyzer knows of a program. The zero value knows nothing.
type Source struct {
	edges []analyzer.Edge
	// bySite lists the edges by the site at which their first lock is taken.
	bySite  map[site][]int
	program *stacks.Program
}

// A site is a line of source.
type site struct {
	file string
	line int
}

func siteOf(f graph.Frame) site { return site{f.File, f.Line} }

// NewSource indexes a program.
func NewSource(program *load.Program) *Source {
	return newSource(analyzer.Join(program.Roots(), analyzer.Config{}).Edges(), stacks.NewProgram(program.Roots(), nil))
}

func newSource(edges []analyzer.Edge, program *stacks.Program) *Source {
	s := &Source{edges: edges, bySite: map[site][]int{}, program: program}
	for i, e := range s.edges {
		at := siteOf(stackOf(e.Held).Site())
		s.bySite[at] = append(s.bySite[at], i)
	}
	return s
}

func stackOf(chain analyzer.Chain) (stack graph.Stack) {
	for _, step := range slices.Backward(chain) {
		stack = append(stack, graph.Frame{Func: step.Func, File: step.Position.Filename, Line: step.Position.Line})
	}
	return stack
}

// local returns the program's file for a frame of a binary that may have been built elsewhere, or nil.
func (s *Source) local(f graph.Frame) *stacks.File {
	if s.program == nil {
		return nil
	}
	return s.program.File(f.Func, f.File)
}

// localize returns a stack with the paths of the program's files.
func (s *Source) localize(stack graph.Stack) graph.Stack {
	stack = slices.Clone(stack)
	for i, f := range stack {
		if local := s.local(f); local != nil {
			stack[i].File = local.Path
		}
	}
	return stack
}

// owns reports whether a localized edge is made by one of the named packages.
func (s *Source) owns(e graph.Edge) bool {
	local := s.local(e.FromStack.Site())
	return local != nil && local.Root
}

// isStandard reports whether a frame lies in the standard library, of which the program may not import every package.
func (s *Source) isStandard(f graph.Frame) bool {
	if local := s.local(f); local != nil {
		return local.Standard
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
	if siteOf(stack.Site()) != siteOf(taken.Site()) && !slices.Contains(s.takes(stack.Site()), possible.To) {
		return false
	}
	return follows(stack, possible.Taken)
}

// takes returns the classes that are locked at a frame's line.
func (s *Source) takes(f graph.Frame) []analyzer.Class {
	if local := s.local(f); local != nil {
		return s.program.Taken(local, f.Line)
	}
	return nil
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
