// Package signals says which operations can end a wait, and which of them a
// goroutine can still get to.
//
//	func (c *Conn) Close() { <-c.done }
//	func (c *Conn) loop()  { defer close(c.done); … }
//	func Dial() *Conn      { c := &Conn{done: make(chan bool)}; go c.loop(); return c }
//
// The receive in Close is a [Case] with one signal, the close in loop. A frame
// of loop can still give it. A frame that is yet to call Dial cannot, although
// Dial starts loop: that one closes a channel that does not exist yet.
//
// Objects are those of package alias, one for each place that makes them, so a
// signal may be meant for another instance. That errs on the side of saying that
// a wait can end. These rules err the other way, and have names:
//
//   - new-object: what a function signals through a value that it has just made,
//     along with an object of the awaited kind, is that new object; and so is
//     what a goroutine signals that it starts after making one;
//   - own-share: who takes a share of a pool, or adds to a WaitGroup, before it
//     gives one back, frees nobody who waits already;
//   - other-instance: a goroutine that is parked where the waiter would have woken
//     it, or whose frame has another object's address, works for another instance.
package signals

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A Verb is something that can be done to an awaited object.
type Verb uint8

// The verbs.
const (
	Send Verb = iota + 1
	Receive
	Close
	Cancel
	Add
	Join // WaitGroup.Wait
	Done
	Spawn // WaitGroup.Go
	Sleep // Cond.Wait
	Wake
	Acquire
	Borrow
	Release
	Stop
	Reset
	Limit // errgroup's SetLimit
)

var verbs = map[known.Role]Verb{
	known.GroupAdd: Add, known.GroupWait: Join, known.GroupDone: Done, known.GroupGo: Spawn, known.CondWait: Sleep, known.CondSignal: Wake,
	known.Acquires: Acquire, known.Borrows: Borrow, known.Releases: Release, known.StopsTimer: Stop, known.ResetsTimer: Reset, known.GroupLimit: Limit,
}

// answers lists the verbs that end the wait of each.
var answers = map[Verb][]Verb{
	Send: {Receive}, Receive: {Send, Close, Cancel}, Join: {Done, Spawn}, Sleep: {Wake}, Acquire: {Release}, Borrow: {Release},
}

// An Act is an op that does something to an awaited object.
type Act struct {
	*alias.Op
	Verb    Verb
	operand outline.Operand
	objects []int
	vague   bool  // it may be about further objects
	nils    []int // the places where its channel is set to nil
}

// sqlPool is the object that stands for every pool of database/sql.
const sqlPool = -1

// An Index has the acts of a program.
type Index struct {
	*alias.Program
	acts     map[*alias.Op]*Act
	byObject map[int][]*Act
	peers    map[peerKey][]*Act
	vague    []*Act
	makers   map[ident.TypeID][]*alias.Func // of each struct
	cases    map[*Act]*Case
}

// New indexes a program that has been solved.
func New(p *alias.Program) *Index {
	x := &Index{Program: p, acts: map[*alias.Op]*Act{}, byObject: map[int][]*Act{}, peers: map[peerKey][]*Act{}, makers: map[ident.TypeID][]*alias.Func{}, cases: map[*Act]*Case{}}
	for _, f := range p.Funcs {
		for i := range f.Ops {
			x.add(&f.Ops[i])
		}
	}
	return x
}

// VerbOf returns what an op does, as far as that shows without its objects.
func VerbOf(op *alias.Op) Verb {
	return max(verbs[op.Role()], [...]Verb{outline.Send: Send, outline.Recv: Receive, outline.Close: Close, outline.Return: 0}[op.Kind])
}

func (x *Index) add(op *alias.Op) {
	a := &Act{Op: op, Verb: VerbOf(op), operand: op.Value}
	switch {
	case op.Kind == outline.Make:
		x.makers[op.Callee.Type] = append(x.makers[op.Callee.Type], op.Func)
		return
	case len(op.Cancels) > 0:
		a.Verb, a.objects = Cancel, op.Cancels
	case a.Verb == 0:
		return
	case op.Callee.Type.Pkg == known.SQL:
		a.objects = []int{sqlPool}
	default:
		if op.Comm == nil {
			a.operand = op.Args[0]
		}
		x.findObjects(a)
	}
	x.acts[op] = a
	for _, object := range a.objects {
		x.byObject[object] = append(x.byObject[object], a)
	}
	if a.vague {
		x.vague = append(x.vague, a)
	}
}

// Act returns what an op does to an awaited object, or nil.
func (x *Index) Act(op *alias.Op) *Act { return x.acts[op] }

// Objects returns the objects that the act is known to be about.
func (x *Index) Objects(a *Act) (objects []outline.Object) {
	for _, number := range a.objects {
		if number != sqlPool {
			objects = append(objects, x.Object(number))
		}
	}
	return objects
}

// Made returns the op that makes the object of a, if that can be only one.
func (x *Index) Made(a *Act) *alias.Op {
	if len(a.objects) != 1 || a.objects[0] == sqlPool {
		return nil
	}
	if o := x.Object(a.objects[0]); o.Op > 0 {
		return &x.Func(o.ID).Ops[o.Op-1]
	}
	return nil
}

// Vague reports whether the act may be about an object from out of sight.
func (a *Act) Vague() bool { return a.vague }

// Complete reports whether all that can answer the act is in sight.
func (x *Index) Complete(a *Act) bool {
	return !a.vague && len(a.objects) > 0 && !slices.ContainsFunc(a.objects, func(o int) bool {
		return o == sqlPool || x.Escapes(o) || a.Verb == Send && x.Received(o)
	})
}

// Each returns the act once for each object that it is known to be about.
func (a *Act) Each() (each []*Act) {
	for i := range a.objects {
		each = append(each, &Act{Op: a.Op, Verb: a.Verb, operand: a.operand, objects: a.objects[i : i+1]})
	}
	return each
}

// Answers returns the acts that are known to end the wait of a.
func (x *Index) Answers(a *Act) []*Act { return x.Peers(a, answers[a.Verb]...) }

// Operand returns the value that the act is about.
func (a *Act) Operand() outline.Operand { return a.operand }

// Peers returns the acts with one of the verbs that are known to be about an object of a. The caller must not change them.
func (x *Index) Peers(a *Act, verbs ...Verb) (found []*Act) {
	key := peerKey{objects: fmt.Sprint(a.objects)}
	for _, verb := range verbs {
		key.verbs |= 1 << verb
	}
	if found, seen := x.peers[key]; seen {
		return found
	}
	for i, object := range a.objects {
		for _, b := range x.byObject[object] {
			listed := slices.ContainsFunc(b.objects, func(o int) bool { return slices.Contains(a.objects[:i], o) })
			if slices.Contains(verbs, b.Verb) && !listed {
				found = append(found, b)
			}
		}
	}
	x.peers[key] = slices.Clip(found)
	return x.peers[key]
}

type peerKey struct {
	objects string
	verbs   uint32
}

// findObjects tells the objects that an operand is from those that it holds.
func (x *Index) findObjects(a *Act) {
	for _, number := range a.Func.Objects(a.operand) {
		switch o := x.Object(number); {
		case o == alias.Sent:
		case o.Kind == outline.Unknown:
			a.vague = true
		case o.Kind == outline.NilChannel:
			a.nils = append(a.nils, number)
		case a.is(o):
			a.objects = append(a.objects, number)
		}
	}
	a.vague = a.vague || len(a.objects) == 0 && a.operand.Node != 0
}

func (a *Act) is(o outline.Object) bool {
	switch o.Kind {
	case outline.Channel, outline.Buffered:
		return a.Comm != nil && alike(a.Comm.Elem, o.Elem)
	case outline.Context, outline.Endless:
		return a.Verb == Receive && alike(a.Comm.Elem, "struct")
	case outline.Timer:
		return a.Verb == Stop || a.Verb == Reset || a.Verb == Receive && (alike(a.Comm.Elem, "struct") || a.Comm.Elem == "Time")
	}
	return o.Kind == outline.Variable && a.Comm == nil
}

func alike(elem, other string) bool { return elem == other || elem == "" || other == "" }

// on returns the acts with one of the verbs that may be about one of the objects of a.
func (x *Index) on(a *Act, verbs ...Verb) (found []*Act) {
	seen := map[*Act]bool{}
	keep := func(acts []*Act) {
		for _, b := range acts {
			if slices.Contains(verbs, b.Verb) && !seen[b] && (a.Comm == nil || b.Comm == nil || alike(a.Comm.Elem, b.Comm.Elem)) {
				seen[b], found = true, append(found, b)
			}
		}
	}
	for _, object := range a.objects {
		keep(x.byObject[object])
	}
	if slices.ContainsFunc(a.objects, func(object int) bool { return object != sqlPool && x.Object(object).Kind < outline.Context }) {
		keep(x.vague)
	}
	return found
}
