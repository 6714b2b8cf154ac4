package infer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
)

// A Reading is one dump, read against a source.
type Reading struct {
	Dump       *dump.Dump
	Goroutines []*Goroutine
	// Mismatches lists the files that are not what the binary was built from, with one frame that shows it.
	Mismatches []Mismatch
	// Unlocated lists the packages outside the standard library that have frames and no source.
	Unlocated []string

	source  *Source
	terms   *terms
	sites   map[siteKey]*site
	stale   map[*file]*dump.Frame
	faults  map[faultKey][]analyzer.Finding
	signals *signals
}

// A Mismatch is a frame that the source does not bear out.
type Mismatch struct {
	Frame    dump.Frame
	File     string // the local one
	Standard bool   // it is in the standard library, as when the binary was built by another Go release
}

type faultKey struct {
	file string
	line int
}

// Read infers what each goroutine of d holds and waits for. The work on the
// source is done once for all the goroutines that have the same frames.
func (s *Source) Read(d *dump.Dump) *Reading {
	r := &Reading{
		Dump: d, source: s, terms: &terms{globals: map[Class]*term{}, sizes: s.sizes},
		sites: map[siteKey]*site{}, stale: map[*file]*dump.Frame{}, faults: s.faultsByLine(),
	}
	shapeOf, examples := groupByShape(d.Goroutines)
	r.verify(examples)
	shapes := make([]*Shape, len(examples))
	for i, g := range examples {
		shapes[i] = r.newShape(g)
	}
	for i, g := range d.Goroutines {
		r.Goroutines = append(r.Goroutines, shapes[shapeOf[i]].instantiate(g))
	}
	return r
}

// Leaks returns the analyzer's findings of paths that leave with a lock of that name held.
func (r *Reading) Leaks(name string) []Finding {
	return r.source.leaks(name)
}

func (s *Source) faultsByLine() map[faultKey][]analyzer.Finding {
	faults := map[faultKey][]analyzer.Finding{}
	for _, f := range s.findings {
		if f.Check == analyzer.Cycle || f.Check == analyzer.Relock || f.Check == analyzer.Reread || f.Check == analyzer.Blocked {
			key := faultKey{f.Position.Filename, f.Position.Line}
			faults[key] = append(faults[key], f)
		}
		for _, key := range nestingLines(f) {
			faults[key] = append(faults[key], f)
		}
	}
	return faults
}

// nestingLines returns, for a cycle within one class, the calls that lead to the
// second lock. The finding itself may stand at a go statement, which is on no stack.
func nestingLines(f analyzer.Finding) (lines []faultKey) {
	if f.Check != analyzer.Cycle || len(slices.Compact(slices.Clone(f.Locks))) != 1 {
		return nil
	}
	for _, side := range f.Sides {
		chain := side.Steps
		if len(chain) > 1 {
			at := chain[len(chain)-2].Position
			lines = append(lines, faultKey{at.Filename, at.Line})
		}
	}
	return lines
}

// groupByShape returns one example of each shape, and for each goroutine the index of its own.
func groupByShape(goroutines []*dump.Goroutine) (shapeOf []int, examples []*dump.Goroutine) {
	index := map[string]int{}
	var key []byte
	for _, g := range goroutines {
		key = strconv.AppendBool(append(key[:0], byte(channelOp(g.State))), g.Whole())
		for _, f := range g.Stack {
			key = strconv.AppendBool(append(append(key, f.Func...), f.File...), f.AfterGap)
			key = append(strconv.AppendInt(key, int64(f.Line), 10), 0)
		}
		i, seen := index[string(key)]
		if !seen {
			i, examples = len(examples), append(examples, g)
			index[string(key)] = i
		}
		shapeOf = append(shapeOf, i)
	}
	return shapeOf, examples
}

// verify looks every frame up before any is used. One frame that does not fit
// discredits its whole file, since the others may fit only by accident.
func (r *Reading) verify(goroutines []*dump.Goroutine) {
	unlocated := map[string]bool{}
	for _, g := range goroutines {
		for i, f := range g.Stack {
			switch at := r.siteOf(g, i); {
			case at.file != nil && at.fn == nil && r.stale[at.file] == nil:
				r.stale[at.file] = &f
				r.Mismatches = append(r.Mismatches, Mismatch{f, r.source.display(at.file.path), isStandard(at.file)})
			case at.file == nil && isUsers(f, at.symbol):
				unlocated[f.Package()] = true
			}
		}
	}
	slices.SortFunc(r.Mismatches, func(a, b Mismatch) int { return cmp.Compare(a.File, b.File) })
	r.Unlocated = slices.Sorted(maps.Keys(unlocated))
}

func isStandard(f *file) bool {
	return f.pkg.Module == nil && !f.pkg.Root
}

// isUsers reports whether a frame is of code that somebody wrote outside the standard library.
func isUsers(f dump.Frame, s symbol) bool {
	if s.synthetic || isPlumbing(f) || baseName(f.File) == "_testmain.go" {
		return false
	}
	// A standard package lies in GOROOT/src, or under its import path after -trimpath.
	first, _, _ := strings.Cut(f.Package(), "/")
	dir := strings.TrimSuffix(f.File, baseName(f.File))
	inRoot := strings.HasSuffix(dir, "/src/"+f.Package()+"/") || dir == f.Package()+"/"
	return strings.Contains(first, ".") || !inRoot
}

func (r *Reading) siteOf(g *dump.Goroutine, i int) *site {
	f := g.Stack[i]
	key := siteKey{function: f.Func, file: f.File, line: f.Line}
	if b := readBlock(g); i == b.user && b.op >= opSend {
		key.op = b.op
	} else if i > 0 && !f.AfterGap && g.Stack[i-1].Package() != "runtime" && !isWrapper(g.Stack[i-1]) {
		key.callee = g.Stack[i-1].Func
	}
	if r.sites[key] == nil {
		r.sites[key] = r.source.locate(f, key)
	}
	return r.sites[key]
}

// isWrapper reports whether the compiler, not the source, made the call of f.
func isWrapper(f dump.Frame) bool {
	return strings.HasPrefix(f.Package(), "internal/runtime/") || strings.HasPrefix(f.Func, "type:") || f.File == "<autogenerated>"
}

// instantiate gives the shape's locks the addresses that one goroutine's arguments show.
func (s *Shape) instantiate(g *dump.Goroutine) *Goroutine {
	out := &Goroutine{Goroutine: g, Shape: s}
	if len(s.holds) == 0 && s.target == nil {
		return out
	}
	as := addresses{}
	direct := s.readAddresses(g, as)
	for _, h := range s.holds {
		out.Holds = append(out.Holds, as.resolve(h))
	}
	if s.target != nil {
		target := as.resolve(*s.target)
		target.Lock.Addr = cmp.Or(direct, target.Lock.Addr)
		if s.reading.op != opUnlock && s.reading.blocked(g) {
			out.Wait = &target
		} else {
			out.Passing = &target
		}
	}
	return out
}

// readAddresses fills as, and returns the address that the frames of sync show for the target.
func (s *Shape) readAddresses(g *dump.Goroutine, as addresses) (direct uint64) {
	if s.target != nil {
		direct = s.reading.address(g.Stack)
		as.learn(s.target.term, direct)
	}
	for i, a := range s.frames {
		if a != nil && slices.ContainsFunc(a.params, s.leadsToLock) {
			as.readArguments(a, g.Stack[i].Args)
		}
	}
	return direct
}
