// Package outline describes a function by what it takes to follow waits: its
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

// A Package is what it takes to follow the waits of a package, and to read a stack trace against it.
type Package struct {
	Size    int // the number of functions
	Waiting int // of those, the ones that wait or signal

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
	ID          summary.FuncID
	File        string
	Params      []ParamKind // captured variables, the receiver, parameters
	Captured    int
	LoopBody    bool     // of a range over a function
	Blocks      [][]int  // the successors of each
	Ops         []Op     // block by block, in dominator preorder
	Returns     []Origin // of the first result, where it is not nil
	ReceiveOnly []int    // the results that are such channels
	Branches    []Branch
	Accesses    []Access
	End         int // the line of its closing brace

	// Nodes counts the nodes. They start at 1, with the parameters and then the results.
	Nodes, Results int
	Slots          []Slot
	Moves          []Move
	Seeds          []Seed
}

// A Branch says what is known of how a block ends.
type Branch struct {
	Kind  BranchKind
	Block int
	Side  int  // the successor of which the kind speaks
	Op    int  // for Chosen and Closed, the index of the channel operation
	Node  Node // for IsNil

	Tests Origin // where the tested value comes from
}

// A BranchKind is a kind of test.
type BranchKind uint8

// The kinds of branch.
const (
	Plain      BranchKind = iota // any other
	Chosen                       // a select has picked the case
	Failed                       // an error is not nil
	Closed                       // the receive has found its channel closed
	IsNil                        // the channel or the like is nil
	Exhausted                    // the condition of a loop ends it
	Correlated                   // it tests a local flag, or what the function also tests elsewhere
	Panics                       // the block has no successor, and does not return
)

// An Access is a read or write of a field that lies beside a sync.Cond.
type Access struct {
	Field       ident.Field
	Block, Next int // Next is the index that an op in its place would have
	Line        int
	Write       bool
	// Flag says that a constant bool is written, or that the block ends by testing the bool that is read.
	Flag  bool
	Value bool // that is written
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
	Open bool // an importer can name it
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
	Size int    // of a buffer; zero if it is computed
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
	Value   Operand   // the func that is called, or the channel
	Args    []Operand // for a Send, the value
	Results []Operand // for a Recv, the value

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
	Field  bool // the channel is read from a field or package variable just before
	Ranges bool // a receive that goes on until the channel is closed
}
