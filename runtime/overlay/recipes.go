package overlay

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// recipes lists the files of GOROOT/src that are patched. What the patches
// refer to is declared in the files under _goroot.
var recipes = []struct {
	file  string
	patch func(*patch)
}{
	{"sync/mutex.go", patchMutex},
	{"sync/rwmutex.go", patchRWMutex},
	{"sync/pool.go", patchPool},
	{"reflect/type.go", patchReflectType},
	{"reflect/value.go", patchReflectValue},
	{"syscall/syscall.go", patchExit},
	{"os/proc.go", patchOSExit},
	{"testing/benchmark.go", patchBenchmark},
	{"testing/testing.go", patchTesting},
}

func patchMutex(p *patch) {
	s := p.structType("Mutex")
	p.field(s, "mu", "isync.Mutex")
	p.onlyMethods("*Mutex", "Lock", "TryLock", "Unlock")
	p.addState(s)
	p.watch("*Mutex", "Lock", "TryLock", "Unlock", "lockgraphMutex")
}

func patchRWMutex(p *patch) {
	s := p.structType("RWMutex")
	if w := p.field(s, "w", "Mutex"); w != nil {
		p.replace(w, "lockgraphBareMutex")
	}
	p.onlyMethods("*RWMutex", "Lock", "TryLock", "Unlock", "RLock", "TryRLock", "RUnlock", "RLocker")
	p.addState(s)
	p.watch("*RWMutex", "Lock", "TryLock", "Unlock", "lockgraphWrite")
	p.watch("*RWMutex", "RLock", "TryRLock", "RUnlock", "lockgraphRead")
}

// addState gives a lock a last field for the tracker. It is blank so that ==
// and map keys disregard it, and package reflect is patched to leave it out:
// a mutex that has been used must still equal a fresh one.
func (p *patch) addState(s *ast.StructType) {
	if s != nil && len(s.Fields.List) > 0 {
		p.insert(s.Fields.List[len(s.Fields.List)-1].Type.End(), "; _ lockgraphState")
	}
}

// watch makes the methods of one side of a lock call the hooks. The calls go
// into sync's own bodies, so that dumps and profiles keep their frames.
func (p *patch) watch(recv, lock, try, unlock, side string) {
	bareTry := "lockgraph" + try
	code := strings.NewReplacer("STATE", "%[1]s.lockgraphState()", "SIDE", side, "TRY", "%[1]s."+bareTry+"()")
	p.rename(p.method(recv, try), bareTry)
	p.prepend(p.method(recv, lock), code.Replace(
		"lockgraphH := lockgraphHooks; if lockgraphH != nil { if TRY { lockgraphH.took(STATE, SIDE); return }; lockgraphH.waits(STATE, SIDE) }"))
	p.append(p.method(recv, lock), code.Replace("if lockgraphH != nil { lockgraphH.woke(STATE, SIDE) }"))
	p.prepend(p.method(recv, unlock), code.Replace("if h := lockgraphHooks; h != nil { h.releases(STATE, SIDE) }"))
}

// patchPool leaves Pool's lock untracked. It is released by a goroutine that is
// pinned to its processor, where a hook could neither wait nor allocate.
func patchPool(p *patch) { p.untrackVariables("Mutex") }

// patchBenchmark does the same for the lock that is held around every benchmark.
// It would count as a gate, and excuse every cycle under it.
func patchBenchmark(p *patch) { p.untrackVariables("sync.Mutex") }

func (p *patch) untrackVariables(mutex string) {
	for spec := range nodes[*ast.ValueSpec](p.file) {
		if spec.Type != nil && types.ExprString(spec.Type) == mutex {
			p.replace(spec.Type, "lockgraphBareMutex")
		}
	}
}

func patchReflectType(p *patch) {
	p.hideState(p.method("*rtype", "NumField"), "%[1]s.common()")
}

func patchReflectValue(p *patch) {
	p.hideState(p.method("Value", "NumField"), "%[1]s.typ()")
}

func (p *patch) hideState(numField *ast.FuncDecl, typ string) {
	p.prepend(numField, "if n := lockgraphNumField("+typ+"); n > 0 { return n }")
}

// patchExit makes room for an Exit of our own, through which every exit goes.
func patchExit(p *patch) {
	exit := p.function("", "Exit")
	if exit != nil && exit.Body != nil {
		p.fail("Exit is no longer provided by the runtime")
	}
	p.rename(exit, "lockgraphRuntimeExit")
}

// patchOSExit calls the hook sooner than syscall.Exit would: on a status of
// zero, the race detector ends the process before that.
func patchOSExit(p *patch) {
	exit := p.function("", "Exit")
	if exit == nil {
		return
	}
	for call := range nodes[*ast.CallExpr](exit) {
		if types.ExprString(call.Fun) == "runtime_beforeExit" && len(call.Args) == 1 {
			p.insert(call.Pos(), fmt.Sprintf("%[1]s = syscall.LockgraphExiting(%[1]s); ", types.ExprString(call.Args[0])))
			return
		}
	}
	p.fail("Exit does not call runtime_beforeExit")
}

func patchTesting(p *patch) {
	p.function("", "runningList")
	p.afterAssigning(p.method("*M", "Run"), token.DEFINE, "anyFailed", "anyFailed = LockgraphFailed() || anyFailed")
	p.afterAssigning(p.function("", "tRunner"), token.ASSIGN, "didPanic", "LockgraphPanicked()")
	if alarm := p.method("*M", "startAlarm"); alarm != nil {
		p.explainTimeout(alarm)
	}
}

// afterAssigning adds a statement after a function's first such assignment to a variable.
func (p *patch) afterAssigning(f *ast.FuncDecl, tok token.Token, variable, statement string) {
	if f == nil {
		return
	}
	for s := range nodes[*ast.AssignStmt](f) {
		if s.Tok == tok && types.ExprString(s.Lhs[0]) == variable {
			p.insert(s.End(), "; "+statement)
			return
		}
	}
	p.fail("%s has no %s", f.Name.Name, variable)
}

func (p *patch) explainTimeout(alarm *ast.FuncDecl) {
	for f := range nodes[*ast.FuncLit](alarm) {
		p.insert(f.Body.Lbrace+1, " LockgraphTimedOut();")
		return
	}
	p.fail("(*M).startAlarm has no function for the timeout")
}
