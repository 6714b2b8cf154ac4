package stacks

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An activation translates the paths of one frame into those of its goroutine,
// in which each local value of each frame has a root of its own.
type activation struct {
	*place
	reading *Reading
	prog    *program.Program
	sites   []*record.Site  // of its ops
	params  []summary.Value // as they were on entry
	locals  map[ident.Root]ident.Path
}

// bindFrames passes the arguments on from frame to frame.
func (s *Shape) bindFrames() {
	s.frames = make([]*activation, len(s.places))
	var top *record.Record // it most likely imports the packages of the other frames
	for i, at := range s.places {
		if at.fits && !at.vague && !s.reading.stale[at.file] {
			s.frames[i] = &activation{place: at, reading: s.reading, locals: map[ident.Root]ident.Path{}}
			if top == nil || at.fn.Record.Height > top.Height {
				top = at.fn.Record
			}
		}
	}
	var outer []*activation
	direct := false
	for i, a := range slices.Backward(s.frames) {
		if a != nil {
			a.prog = s.reading.join(top)
			a.bind(outer, direct)
			outer = append(outer, a)
		}
		direct = (a != nil || direct && s.places[i].synthetic) && !s.example.Stack[i].AfterGap
	}
}

// bind takes the parameters from the call of the last outer frame, if that is direct.
// A closure's captured variables come from whichever frame has passed it on.
func (a *activation) bind(outer []*activation, direct bool) {
	for _, op := range a.ops {
		if site := siteOf(op); site != nil && !slices.Contains(a.sites, site) {
			a.sites = append(a.sites, site)
		}
	}
	a.params = make([]summary.Value, len(a.fn.Params))
	for i, caller := range slices.Backward(outer) {
		target, args := caller.call()
		if direct && i == len(outer)-1 && len(args) <= len(a.params) {
			copy(a.params[len(a.params)-len(args):], args)
		}
		for _, v := range append(args, target) {
			if v.Shape != nil && v.Shape.Func == a.fn.ID && len(v.Shape.Bound) > 0 && a.params[0] == (summary.Value{}) {
				copy(a.params, v.Shape.Bound)
			}
		}
	}
	for i, v := range a.params {
		if !v.Path.Exact() {
			a.params[i].Path = a.someInstance(v.Path, i)
		}
	}
}

// someInstance returns a path for parameter i that stands for one object, and has the class of the vague one.
func (a *activation) someInstance(vague ident.Path, i int) ident.Path {
	var root ident.Root
	if f := a.fn.Record.Funcs.Get(a.fn.ID); i < a.fn.Captured && vague.IsZero() { // it may be a mutex itself, whose class is the variable
		root = ident.Root{Pkg: f.At.Pkg, Name: f.At.Func + "." + f.Params[i]}
	}
	if key := a.reading.newLocal(root); vague.Kind() != ident.Unknown {
		return vague.Rekeyed(key)
	} else if vague.Depth() > 0 {
		return key.Join(vague.Steps(0)).Rekeyed(key)
	}
	return a.reading.newLocal(root)
}

func (r *Reading) newLocal(root ident.Root) ident.Path {
	r.locals++
	root.Kind, root.Index = ident.Local, r.locals
	return ident.At(root)
}

// call returns what the frame calls and with what, a receiver first, if only one call fits.
func (a *activation) call() (target summary.Value, args []summary.Value) {
	if len(a.sites) != 1 || a.sites[0].Effects[0].Call == nil {
		return summary.Value{}, nil
	}
	e := a.sites[0].Effects[0]
	if target = a.value(e.Target); e.Call.Method != "" {
		args = append(args, target)
	}
	for _, arg := range e.Call.Args {
		args = append(args, a.value(arg))
	}
	return target, args
}

func (a *activation) value(v summary.Value) summary.Value {
	renamed := a.prog.Map(v, func(p ident.Path) summary.Value { return summary.Value{Path: a.rename(p)} })
	return a.prog.Substitution(a.params).Value(renamed)
}

func (a *activation) lock(l summary.Lock) summary.Lock {
	l.Path = a.rename(l.Path)
	l, _ = a.prog.Substitution(a.params).Lock(l)
	return l
}

func (a *activation) rename(p ident.Path) ident.Path {
	if p.Depth() > 0 {
		step := p.Last()
		step.Key = a.rename(step.Key)
		return a.rename(p.Parent()).Then(step)
	}
	root := p.Root()
	if root.Kind != ident.Local || root.Index < 0 {
		return p
	}
	if a.locals[root].IsZero() {
		a.locals[root] = a.reading.newLocal(root)
	}
	return a.locals[root]
}

// An offset says where an object lies within the outermost one that is known to contain it.
type offset struct {
	base  ident.Path // zero if the object is not a definite one
	bytes uint64
}

func (p *Program) offsetOf(path ident.Path) (o offset) {
	if !path.Exact() {
		return o
	}
	for o.base = path; o.base.Last().Kind == ident.Down; o.base = o.base.Parent() {
		bytes, known := p.offset(o.base.Last().Field().Class())
		if !known {
			break
		}
		o.bytes += uint64(bytes)
	}
	return o
}

func (p *Program) offset(c ident.Class) (bytes int64, known bool) {
	if r := p.records[c.Pkg]; r != nil {
		bytes, known = r.Outlines.Offsets.Get()[c]
	}
	return bytes, known
}

// addresses holds where the objects of one goroutine lie. Zero means that
// the dump contradicts itself, so the path was not one object after all.
type addresses map[ident.Path]uint64

func (as addresses) learn(o offset, address uint64) {
	if o.base.IsZero() || address == 0 {
		return
	}
	if known, ok := as[o.base]; ok && known != address-o.bytes {
		as[o.base] = 0
	} else {
		as[o.base] = address - o.bytes
	}
}

// resolve gives a claim its address.
func (as addresses) resolve(c claim) Claim {
	if address, ok := as[c.base]; address != 0 {
		c.Lock.Addr = address + c.bytes
	} else if ok {
		c.Lock.Expr, c.Lock.Scope = Expr{}, Local
	}
	return c.Claim
}

// A clue is a parameter whose address gives that of one of a shape's locks.
type clue struct {
	frame, param int
	offset
}

func (s *Shape) findClues() {
	claims := s.holds
	if s.target != nil {
		claims = append(slices.Clip(claims), *s.target)
	}
	for i, a := range s.frames {
		for j := 0; a != nil && j < len(a.params); j++ {
			o := s.reading.offsetOf(a.params[j].Path)
			if a.fn.Params[j] != outline.OtherParam && slices.ContainsFunc(claims, func(c claim) bool { return c.base == o.base }) {
				s.clues = append(s.clues, clue{i, j, o})
			}
		}
	}
}

// readAddresses also returns the address that the frames of sync show for the target.
func (s *Shape) readAddresses(g *Goroutine) (as addresses, direct uint64) {
	as = addresses{}
	if s.target != nil && !s.relocks {
		direct = s.address(g.Stack)
		as.learn(s.target.offset, direct)
	}
	for _, c := range s.clues {
		as.learn(c.offset, s.places[c.frame].address(c.param, g.printed(c.frame)))
	}
	return as, direct
}

// printed returns the arguments of a frame. One that was stopped on entry shows stale ones without a mark.
func (g *Goroutine) printed(frame int) Args {
	if frame == 0 && g.Running() {
		return ""
	}
	return g.Stack[frame].Args
}

// address returns the object that a parameter points to, or 0 if the printed arguments do not show that.
//
// A closure that is called on the spot gets its captured variables first, so its own count
// from the end. A generic method's dictionary is printed in its receiver's place.
func (at *place) address(param int, printed Args) uint64 {
	args, own := printed.List(), len(at.fn.Params)-at.fn.Captured
	i := param - at.fn.Captured
	if at.fn.Captured > 0 {
		if strings.HasSuffix(string(printed), "...") {
			return 0
		}
		i += len(args) - own
	}
	if i < 0 || i >= len(args) || at.generic && (at.closure || at.loopBody || i == 0 && at.fn.ID.Type.Name != "") {
		return 0
	}
	switch words := args[i].Words; {
	case at.fn.Params[param] == outline.PointerParam && !args[i].Aggregate:
		return words[0]
	case at.fn.Params[param] == outline.InterfaceParam && len(words) == 2:
		return words[1]
	}
	return 0
}
