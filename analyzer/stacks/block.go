package stacks

import (
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

const ourRuntime = "github.com/lockgraph/lockgraph/runtime/"

// An op is what the innermost frames of a stack are doing.
type op int

const (
	opOther op = iota
	opLock
	opUnlock
	opOnce
	opCond
	opGroup
	opSend
	opReceive
	opSelect
	opSleep // a select without cases
)

// A block is the reading of a stack's innermost frames, those of the runtime and of package sync.
type block struct {
	op      op
	kind    graph.LockKind
	mode    graph.Mode
	user    int  // the index of the first frame beyond them
	relocks bool // Cond.Wait has been woken, and is taking its lock again
	parked  bool // the frames show a wait for a semaphore, not a spin
}

var blockingCalls = map[string]block{
	"(*Mutex).Lock":           {op: opLock, kind: graph.Mutex},
	"(*Mutex).lockSlow":       {op: opLock, kind: graph.Mutex},
	"(*Mutex).LockContext":    {op: opLock, kind: graph.Mutex},
	"(*RWMutex).Lock":         {op: opLock, kind: graph.RWMutex},
	"(*RWMutex).LockContext":  {op: opLock, kind: graph.RWMutex},
	"(*RWMutex).RLock":        {op: opLock, kind: graph.RWMutex, mode: graph.Shared},
	"(*RWMutex).RLockContext": {op: opLock, kind: graph.RWMutex, mode: graph.Shared},
	"(*Mutex).Unlock":         {op: opUnlock, kind: graph.Mutex},
	"(*RWMutex).Unlock":       {op: opUnlock, kind: graph.RWMutex},
	"(*RWMutex).RUnlock":      {op: opUnlock, kind: graph.RWMutex, mode: graph.Shared},
	"(*Once).doSlow":          {op: opOnce, kind: graph.Mutex},
	"(*Once).Do":              {op: opOnce, kind: graph.Mutex},
	"(*Cond).Wait":            {op: opCond},
	"(*WaitGroup).Wait":       {op: opGroup},
}

var runtimeCalls = map[string]op{"runtime.chansend": opSend, "runtime.chanrecv": opReceive, "runtime.selectgo": opSelect, "runtime.block": opSleep}

var activities = map[op]string{
	opCond: "sync.Cond.Wait", opGroup: "sync.WaitGroup.Wait", opSend: "chan send", opReceive: "chan receive", opSelect: "select", opSleep: "select (no cases)",
}

// readBlock goes by function names, since states differ between Go releases and a profile has none.
func readBlock(g *Goroutine) block {
	b := block{op: channelOp(g.State)}
	for _, f := range g.Stack {
		if !isPlumbing(f) || f.AfterGap {
			break
		}
		if call, ok := blockingCalls[f.Name()]; ok && f.Package() != "runtime" {
			b.enter(call)
		}
		if b.op == opOther && g.State == "" { // a binary profile has the runtime's frames
			b.op = runtimeCalls[f.Func]
		}
		b.parked = b.parked || f.Func == "runtime.gopark" || strings.Contains(f.Func, "Semacquire")
		b.user++
	}
	if b.op == opOnce && !b.parked { // it runs the function, which has no frame of the user's
		b.op = opOther
	}
	return b
}

// enter takes the next call outward. The outermost decides: RWMutex.Lock calls Mutex.Lock.
func (b *block) enter(call block) {
	if call.op == opCond && b.op == opLock {
		b.op, b.relocks = opCond, true
	} else {
		b.op, b.kind, b.mode = call.op, call.kind, call.mode
	}
}

func channelOp(state string) op {
	if state == "select (no cases)" {
		return opSleep
	}
	for _, o := range []op{opSend, opReceive, opSelect} {
		if strings.HasPrefix(state, activities[o]) {
			return o
		}
	}
	return opOther
}

// isPlumbing reports whether a frame belongs to the runtime, to sync, or to our stand-ins for sync.
func isPlumbing(f Frame) bool {
	switch pkg := f.Package(); pkg {
	case "runtime", "sync", "sync/atomic", "internal/sync", "internal/race":
		return true
	default:
		return strings.HasPrefix(pkg, "internal/runtime/") || isTracker(f)
	}
}

// overlaid is where the overlay puts the tracker, within GOROOT.
const overlaid = "debug/lockgraph"

func isTracker(f Frame) bool {
	pkg := f.Package()
	return pkg == ourRuntime+"lock" || strings.HasPrefix(pkg, ourRuntime+"internal/") || strings.HasPrefix(pkg, overlaid)
}

// blocked reports whether g, whose frames are within a lock's methods, is parked there.
func (b block) blocked(g *Goroutine) bool {
	if g.State == "" {
		return b.parked || g.Headless
	}
	return !g.Running() && g.State != "syscall" && !strings.HasPrefix(g.State, "GC ")
}

// address returns the address of the lock that the innermost frames work on, or 0.
//
// The receiver of the outermost method is the lock. Failing that, package sync
// keeps the Mutex that lockSlow works on at the very start of a Mutex and an RWMutex.
func (b block) address(stack []Frame) uint64 {
	for i := b.user - 1; i > 0; i-- { // see [Goroutine.printed]
		call, ok := blockingCalls[stack[i].Name()]
		if !ok || call.op == opCond {
			continue
		}
		if call.op != b.op {
			break
		}
		if args := stack[i].Args.List(); len(args) > 0 && args[0].Words[0] != 0 {
			return args[0].Words[0]
		}
		if isTracker(stack[i]) {
			break
		}
	}
	return 0
}
