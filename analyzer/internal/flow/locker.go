package flow

import (
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
)

// takenOutOfSight reports whether call is an interface's Unlock in a function
// that locks it by a method of its own, such as LockForWrite, and never by Lock.
// What that method takes is not known, so neither half is followed.
func (f *Func) takenOutOfSight(call *ssa.CallCommon) bool {
	if !call.IsInvoke() || call.Method.Name() != "Unlock" && call.Method.Name() != "RUnlock" {
		return false
	}
	own := false
	for _, b := range f.SSA.Blocks {
		for _, instr := range b.Instrs {
			other, ok := instr.(*ssa.Call)
			if !ok || !other.Call.IsInvoke() || f.PathOf(other.Call.Value) != f.PathOf(call.Value) {
				continue
			}
			switch name := other.Call.Method.Name(); {
			case name == "Lock" || name == "RLock":
				return false
			case strings.Contains(name, "Lock"):
				own = true
			}
		}
	}
	return f.pkg.Program.Assuming(assume.OwnLockMethod, own)
}
