// Package outline describes a function by what a stack trace is read against: its
// calls and channel operations, and how channels, funcs and interfaces get there.
//
//	func (c *Conn) start() { done := make(chan bool); c.done = done; go c.loop() }
//
// has a Make op, whose object is moved to the slot of the field done, and an
// asynchronous call of Conn.loop, whose argument has the first parameter for its
// origin. Package alias joins outlines.
package outline

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// A Package is what it takes to read a stack trace against a package. No check decodes them.
type Package struct {
	Funcs   wire.Table[summary.FuncID, *Func]
	Files   wire.Table[string, []Span]          // by the name that positions have
	Embeds  wire.Lazy[map[ident.TypeID][]Embed] // of the structs that have embedded fields
	Offsets wire.Lazy[map[ident.Class]int64]    // of the fields that are structs, for the GOARCH; 0 for such a package variable
}

// A Span is the lines of a function.
type Span struct {
	Func        summary.FuncID
	First, Last int
}

// An Embed is an embedded field: a defined type, or the slot of an interface.
type Embed struct {
	Type ident.TypeID
	Slot string
}

// A Func is every call and channel operation of a function, with the flow of
// the values that say what is called or waited on. Unlike a summary, it has no bounds.
type Func struct {
	ID       summary.FuncID
	File     string
	Params   []ParamKind // captured variables, the receiver, parameters
	Captured int
	LoopBody bool     // of a range over a function
	Blocks   [][]int  // the successors of each
	Ops      []Op     // block by block, in dominator preorder
	Returns  []Origin // of the first result, where it is not nil

	// Nodes counts the nodes. They start at 1, with the parameters and then the results.
	Nodes, Results int
	Slots          []Slot
	Moves          []Move
	Seeds          []Seed
}

// A ParamKind says which word of a printed argument is an object's address.
type ParamKind uint8

// The kinds of parameter.
const (
	OtherParam ParamKind = iota
	PointerParam
	InterfaceParam
)

// A Node is a set of objects, within one outline. Zero stands for a value that holds none.
// A collection or pointer has the objects of its elements.
type Node int

// A Slot makes a node one with those of the same name in other outlines: it is a field or a package variable.
type Slot struct {
	Node Node
	Name string
}

// Slots that are no field or variable.
const (
	// AnySlot receives all that is put in an empty interface. With a method's name,
	// "func" or "chan" appended, it yields what an assertion can get out again.
	AnySlot = "any "
	// BoundSlot, with a method's name, has the interfaces of which that was made a func value.
	BoundSlot = "bound "
)

// A Move is an assignment.
type Move struct {
	From Operand
	To   Node
}

// An Operand is a value that is used.
type Operand struct {
	Node   Node
	Origin Origin
	Shared bool // a collection or pointer, so what its receiver stores in it comes back
}

// An Origin says from which variable a value is reached through fields:
// n for the nth parameter, -n for the result of the nth op, and 0 for any other.
type Origin int

// A Seed puts an object in a node.
type Seed struct {
	Node Node
	Object
}

// An Object stands for all the values that one place makes.
type Object struct {
	Kind ObjectKind
	// ID names a function, or has a type alone. For a field that is a WaitGroup or the like, Name is its slot.
	ID   summary.FuncID
	Elem string // a channel's element type, unless that is generic
	Op   int    // the op of function ID that makes it, counted from 1
	Line int    // where a channel is set to nil
}

// An ObjectKind says what an object is.
type ObjectKind uint8

// The kinds of object.
const (
	Unknown  ObjectKind = iota // comes from code without source
	Function                   // a func value
	Boxed                      // a type in an interface
	Channel                    // unbuffered
	Buffered
	NilChannel
	Variable // a WaitGroup, Cond or semaphore
	Context  // one that can be cancelled; its cancel func is the same object
	Endless  // a context that nothing ends
	Timer    // a timer, a ticker, or a context that ends by itself
)

// An OpKind is a kind of operation.
type OpKind uint8

// The kinds of op.
const (
	Call OpKind = iota
	Bind        // makes a closure of Callee, with Args for its first parameters
	Make        // makes a channel, or a struct of type Callee.Type
	Send
	Recv
	Close
	Return
)

// An Op is one operation. Each case of a select is one.
type Op struct {
	Kind  OpKind
	Block int
	Line  int // as a stack trace shows it
	Site  int // among those of the function's record.Func, counted from 1

	// Callee is what a static call calls. A call through an interface has only
	// the Name, and the interface for its first argument. Any other calls Value.
	Callee  summary.FuncID
	Value   Operand // the func that is called, or the channel
	Args    []Operand
	Results []Operand

	Async, Deferred bool
	Comm            *Comm // of a Send, Recv or Close
}

// A Comm holds the details of a channel operation.
type Comm struct {
	Name   string // the channel, as the source would spell it, if it has a name
	Elem   string
	Line   int // of the operation itself, also within a select
	Cases  int // of its select, or 1
	Blocks bool
}
