package known

import (
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Role is what a library function does to waits. The source of a function
// that has one is not followed: there all its uses would look like one.
type Role uint8

// The roles. Unless it says otherwise, a role concerns the first argument.
const (
	NoRole        Role = iota
	MakesVariable      // returns a new Cond or semaphore
	MakesContext       // returns a child of the context, and its cancel func
	MakesEndless       // returns a context that nothing ends
	MakesTimer         // returns something that fires, or ends, by itself
	PassesOn           // returns its argument, as far as waits go
	CallsLater         // its func may run at any time, on a goroutine yet to be made
	CallsNow           // calls its func
	Notifies           // the world outside sends on the channel
	Reflects           // may do anything to a channel that is in an empty interface
	ReflectsCall       // may call any func or method that is in an empty interface
	GroupAdd
	GroupWait
	GroupDone
	GroupGo // starts its func, and calls Done when that returns
	CondWait
	CondSignal
	Acquires // waits for a share of a pool, and returns with it
	Borrows  // the same, but gives it back before it returns
	Releases
	StopsTimer
	ResetsTimer
	GroupLimit // makes GroupGo wait for room
)

const (
	weightedPath = "golang.org/x/sync/semaphore"
	// SQL is the package whose pools count as one, since rows and transactions do not show their own.
	SQL = "database/sql"
)

var roles = func() map[summary.FuncID]Role {
	roles := map[summary.FuncID]Role{}
	add := func(role Role, pkg, receiver, names string) {
		for name := range strings.FieldsSeq(names) {
			roles[method(pkg, receiver, name)] = role
		}
	}
	add(MakesVariable, "sync", "", "NewCond")
	add(MakesVariable, weightedPath, "", "NewWeighted")
	add(MakesVariable, limitPath, "", "NewSemaphore")
	add(MakesContext, "context", "", "WithCancel WithCancelCause")
	add(MakesEndless, "context", "", "Background TODO WithoutCancel")
	add(MakesTimer, "context", "", "WithTimeout WithTimeoutCause WithDeadline WithDeadlineCause")
	add(MakesTimer, "time", "", "After Tick NewTimer NewTicker")
	add(MakesTimer, "os/signal", "", "NotifyContext")
	add(PassesOn, "context", "", "WithValue")
	add(PassesOn, "sync", "", "OnceFunc OnceValue OnceValues")
	add(CallsLater, "time", "", "AfterFunc")
	add(CallsLater, "context", "", "AfterFunc")
	add(CallsLater, "runtime", "", "AddCleanup")
	add(CallsNow, "testing", "T", "Run") // a test that has not begun has no part in the waits of another
	add(Notifies, "os/signal", "", "Notify")
	add(Reflects, "reflect", "", "Select")
	add(Reflects, "reflect", "Value", "Send Recv TrySend TryRecv Close")
	add(ReflectsCall, "reflect", "Value", "Call CallSlice")
	add(GroupAdd, "sync", "WaitGroup", "Add")
	add(GroupWait, "sync", "WaitGroup", "Wait")
	add(GroupDone, "sync", "WaitGroup", "Done")
	add(GroupGo, "sync", "WaitGroup", "Go")
	add(CondWait, "sync", "Cond", "Wait")
	add(CondSignal, "sync", "Cond", "Signal Broadcast")
	add(Acquires, weightedPath, "Weighted", "Acquire TryAcquire")
	add(Releases, weightedPath, "Weighted", "Release")
	add(Acquires, limitPath, "Semaphore", "Acquire TryAcquire")
	add(Borrows, limitPath, "Semaphore", "Do TryDo")
	add(Acquires, SQL, "DB", "Query QueryContext QueryRow QueryRowContext Begin BeginTx Conn")
	add(Acquires, SQL, "Stmt", "Query QueryContext QueryRow QueryRowContext")
	add(Borrows, SQL, "DB", "Exec ExecContext Ping PingContext Prepare PrepareContext")
	add(Borrows, SQL, "Stmt", "Exec ExecContext")
	add(Releases, SQL, "Rows", "Close")
	add(Releases, SQL, "Row", "Scan")
	add(Releases, SQL, "Tx", "Commit Rollback")
	add(Releases, SQL, "Conn", "Close")
	add(StopsTimer, "time", "Timer", "Stop")
	add(ResetsTimer, "time", "Timer", "Reset")
	return roles
}()

// RoleOf returns the role of a function.
func RoleOf(id summary.FuncID) Role { return roles[id] }

// Errgroup is the type that is followed in its source where that is at hand, and otherwise by [StandIn].
var Errgroup = ident.TypeID{Pkg: "golang.org/x/sync/errgroup", Name: "Group"}

// StandIn returns the role of a function of package errgroup.
func StandIn(id summary.FuncID) Role {
	if id.Type.Pkg != Errgroup.Pkg {
		return NoRole
	}
	return errgroupRoles[id.Name]
}

var errgroupRoles = map[string]Role{"WithContext": MakesVariable, "Go": GroupGo, "TryGo": GroupGo, "Wait": GroupWait, "SetLimit": GroupLimit}

// Permits reports whether the function is one of package limit, whose permits are followed as locks are.
func Permits(id summary.FuncID) bool { return id.Type.Pkg == limitPath }

// Modelled reports whether the checks know the waits of a package by its description, and not by its source.
func Modelled(path string) bool {
	return path == Errgroup.Pkg || path == weightedPath || path == limitPath || path == lockPath
}

// Makes reports whether the function returns a new object.
func (r Role) Makes() bool { return MakesVariable <= r && r <= MakesTimer }

// Waits reports whether the function waits for a share of a pool.
func (r Role) Waits() bool { return r == Acquires || r == Borrows }

// Synchronizes reports whether the function waits for other goroutines, or signals to them.
func (r Role) Synchronizes() bool { return GroupAdd <= r && r <= Releases }

// Awaited reports whether the type is one whose variables are waited on, as channels are.
func Awaited(t ident.TypeID) bool {
	switch t.Pkg {
	case "sync":
		return t.Name == "WaitGroup" || t.Name == "Cond"
	case "time":
		return t.Name == "Timer" || t.Name == "Ticker"
	case weightedPath, limitPath:
		return t.Name == "Weighted" || t.Name == "Semaphore"
	}
	return false
}
