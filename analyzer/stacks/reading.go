package stacks

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Reading is the goroutines of one moment, read against a program.
type Reading struct {
	*Program
	Goroutines []*Inferred
	// Mismatches lists the files that are not what the binary was built from, with one frame that shows it.
	Mismatches []Mismatch
	// Unlocated lists the packages outside the standard library that have frames and no source.
	Unlocated []string

	stale  map[*File]bool
	locals int // how many have been numbered
}

// A Mismatch is a frame that the source does not bear out.
type Mismatch struct {
	Frame    Frame
	File     string // the local one
	Standard bool   // it is in the standard library, as when the binary was built by another Go release
}

// Read infers what each goroutine holds and waits for. The work on the
// source is done once for all the goroutines that have the same frames.
func (p *Program) Read(goroutines []*Goroutine) *Reading {
	r := &Reading{Program: p, stale: map[*File]bool{}}
	shapeOf, shapes := r.groupByShape(goroutines)
	places := r.verify(shapes)
	for i, s := range shapes {
		s.build(places[i])
	}
	r.Goroutines = make([]*Inferred, len(goroutines))
	for i, g := range goroutines {
		r.Goroutines[i] = shapeOf[i].instantiate(g)
	}
	return r
}

func (r *Reading) groupByShape(goroutines []*Goroutine) (shapeOf, shapes []*Shape) {
	index := map[string]*Shape{}
	var key []byte
	for _, g := range goroutines {
		key = strconv.AppendBool(strconv.AppendBool(append(key[:0], g.State...), g.Whole()), g.Leaked)
		for _, f := range g.Stack {
			key = strconv.AppendBool(append(append(key, f.Func...), f.File...), f.AfterGap)
			key = append(strconv.AppendInt(key, int64(f.Line), 10), 0)
		}
		key = strconv.AppendInt(append(key, g.Creator.File...), int64(g.Creator.Line), 10)
		s := index[string(key)]
		if s == nil {
			s = &Shape{reading: r, example: g, block: readBlock(g)}
			index[string(key)], shapes = s, append(shapes, s)
		}
		shapeOf = append(shapeOf, s)
	}
	return shapeOf, shapes
}

// verify looks every frame up before any is used. One frame that does not fit
// discredits its whole file, since the others may fit only by accident.
func (r *Reading) verify(shapes []*Shape) (places [][]*place) {
	unlocated := map[string]bool{}
	for _, s := range shapes {
		places = append(places, r.placesOf(s))
		for i, at := range places[len(places)-1] {
			switch f := s.example.Stack[i]; {
			case at.synthetic:
			case at.file != nil && !at.fits && !r.stale[at.file]:
				r.stale[at.file] = true
				r.Mismatches = append(r.Mismatches, Mismatch{f, r.display(at.file.Path), at.file.Standard})
			case at.file == nil && isUsers(f):
				unlocated[f.Package()] = true
			}
		}
	}
	slices.SortFunc(r.Mismatches, func(a, b Mismatch) int { return cmp.Compare(a.File, b.File) })
	r.Unlocated = slices.Sorted(maps.Keys(unlocated))
	return places
}

// isUsers reports whether a frame is of code that somebody wrote outside the standard library.
func isUsers(f Frame) bool {
	if isPlumbing(f) || isLinknamed(f) || baseName(f.File) == "_testmain.go" || strings.HasSuffix(f.File, ".s") || strings.HasSuffix(f.File, ".c") {
		return false
	}
	// A standard package lies in GOROOT/src, or under its import path after -trimpath.
	first, _, _ := strings.Cut(strings.TrimPrefix(f.Package(), "vendor/golang.org/"), "/")
	dir := strings.TrimSuffix(f.File, baseName(f.File))
	inRoot := strings.HasSuffix(dir, "/src/"+f.Package()+"/") || dir == f.Package()+"/" || strings.HasSuffix(dir, "/src/sync/") || dir == "sync/"
	return strings.Contains(first, ".") && !strings.HasSuffix(dir, "/src/sync/") || !inRoot
}

// placesOf goes from the innermost frame outward, since each tells what the next is calling.
func (r *Reading) placesOf(s *Shape) []*place {
	places, callee := make([]*place, len(s.example.Stack)), ""
	for i, f := range s.example.Stack {
		key := placeKey{function: f.Func, file: f.File, line: f.Line}
		if i == s.user && s.op >= opSend {
			key.op = s.op
		} else if !f.AfterGap {
			key.callee = callee
		}
		places[i] = r.placeOf(f, key)
		switch pkg := f.Package(); {
		case pkg == "runtime" || strings.HasPrefix(pkg, "internal/runtime/") || strings.HasPrefix(f.Func, "type:") || isLinknamed(f) || strings.HasPrefix(f.Name(), "_C"):
			callee = "" // the compiler, not the source, may have made that call
		case strings.HasPrefix(pkg, overlaid):
			callee = "" // or the runtime, whose frames a dump hides, at a scheduling point
		case !places[i].synthetic:
			callee = f.Func
		}
	}
	if g := s.example; g.Creator.Func != "" {
		s.creator = r.placeOf(g.Creator, placeKey{function: g.Creator.Func, file: g.Creator.File, line: g.Creator.Line})
	}
	return places
}

func (r *Reading) placeOf(f Frame, key placeKey) *place {
	if r.places[key] == nil {
		r.places[key] = r.locate(f, key)
	}
	return r.places[key]
}

// build works a shape out, from the outermost frame inward.
func (s *Shape) build(places []*place) {
	r, g := s.reading, s.example
	s.Blind, s.places = !g.Whole(), places
	s.calls = make(graph.Stack, len(g.Stack))
	for i, f := range g.Stack {
		at := places[i]
		s.calls[i] = graph.Frame{Func: f.Func, File: f.File, Line: f.Line}
		if at.fits && !r.stale[at.file] {
			s.calls[i].File = r.display(at.file.Path)
		} else if !at.synthetic && (at.file == nil && isUsers(f) || at.file != nil && !at.file.Standard) {
			s.Blind = true
		}
		s.Test = s.Test || f.Func == "testing.tRunner" && g.ID != 1 && slices.ContainsFunc(g.Stack[:i], isUsers)
		s.Serves = s.Serves || slices.Contains(servers, f.Func)
	}
	s.Calls = s.callsFrom(s.user)
	s.bindFrames()
	for i := range slices.Backward(s.frames) {
		s.addHolds(i)
	}
	s.addTarget()
	s.addAwait()
	s.Activity = activities[s.op]
}

// servers are the functions below which a goroutine answers a request.
var servers = []string{"net/http.serverHandler.ServeHTTP", "net/http.(*http2serverConn).runHandler", "google.golang.org/grpc.(*Server).processUnaryRPC"}

// callsFrom returns the stack from frame i outward, without the frames that nobody wrote.
func (s *Shape) callsFrom(i int) (calls graph.Stack) {
	for ; i < len(s.calls); i++ {
		if f := s.example.Stack[i]; !isPlumbing(f) && (!s.places[i].synthetic || isLinknamed(f)) {
			calls = append(calls, s.calls[i])
		}
	}
	return calls
}

// instantiate gives the shape's locks the addresses that one goroutine's arguments show.
func (s *Shape) instantiate(g *Goroutine) *Inferred {
	out := &Inferred{Goroutine: g, Shape: s}
	if len(s.holds) == 0 && s.target == nil {
		return out
	}
	as, direct := s.readAddresses(g)
	for _, h := range s.holds {
		out.Holds = append(out.Holds, as.resolve(h))
	}
	if s.target != nil {
		target := as.resolve(*s.target)
		target.Lock.Addr = cmp.Or(direct, target.Lock.Addr)
		if s.op != opUnlock && s.blocked(g) {
			out.Wait = &target
		} else {
			out.Passing = &target
		}
	}
	return out
}
